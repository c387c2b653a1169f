#ifndef ACCRETE_TABLE_READ_EXIF_H_
#define ACCRETE_TABLE_READ_EXIF_H_

#include "absl/strings/string_view.h"

namespace accrete {

// What turns a JPEG's stored pixels into the upright picture: first the reversals, then the swap.
struct Orientation {
  bool reverses_rows = false;
  bool reverses_columns = false;
  bool swaps_axes = false;
};

// A file without a readable EXIF tag is upright.
Orientation ReadOrientation(absl::string_view jpeg);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_EXIF_H_
