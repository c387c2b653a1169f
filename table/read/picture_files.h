#ifndef ACCRETE_TABLE_READ_PICTURE_FILES_H_
#define ACCRETE_TABLE_READ_PICTURE_FILES_H_

#include <string>

#include "absl/status/statusor.h"
#include "table/read/text_table.h"

// Pictures as rows, with the columns `image` and `file`.

namespace accrete {

// The PNG and JPEG files in and below a folder, in the order of their paths. If any lies in a
// subfolder, the column `label` has the subfolders. Other files are passed over, with a note unless
// they are hidden. InvalidArgument: it has no picture, or one cannot be read.
absl::StatusOr<TextTable> ReadPictureFolder(const std::string& folder);

// One row, from the bytes of the file of that name.
absl::StatusOr<TextTable> ParsePicture(absl::string_view bytes, const std::string& name);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_PICTURE_FILES_H_
