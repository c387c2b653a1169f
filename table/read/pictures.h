#ifndef ACCRETE_TABLE_READ_PICTURES_H_
#define ACCRETE_TABLE_READ_PICTURES_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/tensor_cells.h"

namespace accrete {

// Whether the bytes start as a PNG or a JPEG file does.
bool IsPicture(absl::string_view bytes);

// An upright cell of bytes, grey or red, green and blue, with at most kMostKeptPixels. What is
// transparent lies on white. InvalidArgument: it is no picture, is damaged, or is past the limit.
absl::StatusOr<Words> DecodePicture(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_PICTURES_H_
