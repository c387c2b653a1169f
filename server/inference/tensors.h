#ifndef ACCRETE_SERVER_INFERENCE_TENSORS_H_
#define ACCRETE_SERVER_INFERENCE_TENSORS_H_

// The protocol's tensors as a table's columns, whichever transport brought them.

#include <concepts>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ensemble/model/answers.h"
#include "table/read/text_table.h"

namespace accrete {

inline constexpr const char* kTextType = "BYTES";
inline constexpr const char* kNumberType = "FP64";

struct InputTensor {
  // Whether its shape and its datatype give each row an array of numbers.
  bool HasArrays() const;

  std::string name;
  std::string datatype;
  std::vector<int64_t> shape;
  TextColumn cells;
  std::vector<float> values;  // In place of the cells, if it has arrays.
  bool has_images = false;    // Some cells are image files, in base64.
};

// A value as a file would spell it. NaN is a gap.
std::string CellOf(double value);
std::string CellOf(float value);
std::string CellOf(bool value);
template <std::integral Whole>
std::string CellOf(Whole value) {
  return std::to_string(value);
}

// For a tensor that has its shape and its datatype.
template <typename Value>
void AppendValue(Value value, InputTensor& tensor) {
  if (tensor.HasArrays()) return tensor.values.push_back(static_cast<float>(value));
  tensor.cells.Append(CellOf(value));
}
// InvalidArgument: it is neither UTF-8 nor a PNG or JPEG file.
absl::Status AppendText(absl::string_view text, InputTensor& tensor);
// From little-endian values, or from texts that each follow their length in four bytes.
absl::Status AppendRaw(absl::string_view raw, InputTensor& tensor);

// `tensor_columns` are the loose names of the inputs that may have arrays or images.
// InvalidArgument: the shapes or types are wrong. ResourceExhausted: there are too many rows.
absl::StatusOr<TextTable> JoinInputs(std::vector<InputTensor> inputs,
                                     const std::set<std::string>& tensor_columns, size_t max_rows);
// For before so many are stored.
absl::Status CheckTensorCount(size_t count);

struct OutputTensor {
  const char* datatype() const { return column.is_text ? kTextType : kNumberType; }
  // As AppendRaw reads it.
  std::string Raw() const;

  AnswerColumn column;
  std::vector<Answer> values;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_TENSORS_H_
