#ifndef ACCRETE_TABLE_READ_ARRAYS_H_
#define ACCRETE_TABLE_READ_ARRAYS_H_

// From an array in a NumPy or IDX file to a column. Its first dimension counts the rows.

#include <bit>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/text_table.h"

namespace accrete {

struct ItemType {
  // By NumPy's letters.
  enum Kind {
    kBool = 'b',
    kUnsigned = 'u',
    kSigned = 'i',
    kFloat = 'f',
    kBytes = 'S',
    kUtf32 = 'U'
  };

  Kind kind = kUnsigned;
  size_t size = 1;  // In bytes.
  std::endian order = std::endian::little;
};

// It borrows its bytes.
struct Array {
  // Items of `step` bytes each, which lie with their last index running fastest or, in Fortran's
  // order, their first. InvalidArgument: they do not fill the bytes exactly, or there are none.
  static absl::StatusOr<Array> Of(absl::string_view bytes, std::vector<size_t> shape, size_t step,
                                  bool has_fortran_order = false);

  absl::string_view bytes;
  std::vector<size_t> shape;
  std::vector<size_t> strides;  // In bytes.
  ItemType type;
};

// For an array that has none: `label` for one value a row, `image` for pictures, or else `values`.
// A file's name would differ between training and new rows.
std::string DefaultName(const Array& array);

// One value a row gives text, and more give tensors.
// InvalidArgument: the table has another number of rows, or the array is past a limit.
absl::Status AddArray(const std::string& name, const Array& array, TextTable& table);

// The shortest digits that read back as the same float. NaN is a gap.
std::string FloatText(float value);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_ARRAYS_H_
