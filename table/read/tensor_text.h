#ifndef ACCRETE_TABLE_READ_TENSOR_TEXT_H_
#define ACCRETE_TABLE_READ_TENSOR_TEXT_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/tensor_cells.h"

// Tensors that a cell spells as text: a list of numbers as JSON, Python or NumPy writes it, nested
// up to three deep; one bare number; or a PNG or JPEG file in base64, with or without a data: URL.

namespace accrete {

// Whether it is a list with nothing but numbers and gaps in it, or starts as a picture does.
bool SpellsTensor(absl::string_view cell);
// Whether it starts as a picture or as a list of three dimensions.
bool SpellsImage(absl::string_view cell);

// An empty list is a gap, and `null` in a list is NaN.
// InvalidArgument: it spells none, its inner lists differ in length, or it is past a limit.
absl::StatusOr<Words> ParseTensor(absl::string_view cell);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_TENSOR_TEXT_H_
