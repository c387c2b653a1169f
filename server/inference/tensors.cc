#include "server/inference/tensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/pictures.h"
#include "table/read/tensor_cells.h"

namespace accrete {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename... Pieces>
absl::Status BadTensor(const InputTensor& tensor, const Pieces&... pieces) {
  return BadInput("the input ", Quote(tensor.name), " ", pieces...);
}

// A whole number may be a category's code, so it gets no exponent. A float gets its own shortest
// digits, which are those that it was most likely read from.
template <typename Real>
std::string SpellReal(Real value) {
  if (std::isnan(value)) return "";
  if (std::abs(value) < 1e18 && value == std::trunc(value))
    return CellOf(static_cast<int64_t>(value));
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

template <typename T>
T Take(absl::string_view& raw) {
  T value;
  std::memcpy(&value, raw.data(), sizeof(T));
  raw.remove_prefix(sizeof(T));
  return value;
}

template <typename T>
void Put(T value, std::string& raw) {
  raw.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

template <typename Stored, typename Value = Stored>
absl::Status AppendValues(absl::string_view raw, InputTensor& tensor) {
  if (raw.size() % sizeof(Stored) != 0) {
    return BadTensor(tensor, "has ", Count(raw.size(), "byte"), "; send ", sizeof(Stored),
                     " for each value of ", tensor.datatype);
  }
  while (!raw.empty()) AppendValue(static_cast<Value>(Take<Stored>(raw)), tensor);
  return absl::OkStatus();
}

absl::Status AppendTexts(absl::string_view raw, InputTensor& tensor) {
  while (!raw.empty()) {
    const size_t length = raw.size() < sizeof(uint32_t) ? SIZE_MAX : Take<uint32_t>(raw);
    if (length > raw.size())
      return BadTensor(tensor, "ends within a text; put each one's length before it, in 4 bytes");
    RETURN_IF_ERROR(AppendText(raw.substr(0, length), tensor));
    raw.remove_prefix(length);
  }
  return absl::OkStatus();
}

struct Datatype {
  absl::string_view name;
  absl::Status (*append)(absl::string_view raw, InputTensor& tensor);
};

constexpr std::array<Datatype, 12> kDatatypes = {{
    {"BYTES", AppendTexts},
    {"FP64", AppendValues<double>},
    {"FP32", AppendValues<float>},
    {"BOOL", AppendValues<uint8_t, bool>},
    {"INT8", AppendValues<int8_t>},
    {"INT16", AppendValues<int16_t>},
    {"INT32", AppendValues<int32_t>},
    {"INT64", AppendValues<int64_t>},
    {"UINT8", AppendValues<uint8_t>},
    {"UINT16", AppendValues<uint16_t>},
    {"UINT32", AppendValues<uint32_t>},
    {"UINT64", AppendValues<uint64_t>},
}};

absl::StatusOr<Datatype> TypeOf(const InputTensor& tensor) {
  for (const Datatype& type : kDatatypes) {
    if (type.name == tensor.datatype) return type;
  }
  return BadTensor(tensor, "has the datatype ", Quote(tensor.datatype),
                   "; use BYTES, FP64, FP32, BOOL, or INT or UINT with 8, 16, 32 or 64");
}

bool IsColumn(const std::vector<int64_t>& shape) {
  return shape.size() == 1 || (shape.size() == 2 && shape[1] == 1);
}

std::string QuoteShape(const InputTensor& tensor) {
  return Quote("[" + absl::StrJoin(tensor.shape, ",") + "]");
}

absl::Status CheckRows(int64_t rows, size_t max_rows) {
  if (std::cmp_less_equal(rows, max_rows)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the request has ", rows,
                                                   " rows, and this server's --max-rows is ",
                                                   max_rows, "; send them in several requests"));
}

// Turns its values into a cell of words for each row.
absl::Status FoldArrays(InputTensor& tensor, size_t max_rows) {
  if (std::ranges::min(tensor.shape) < 0)
    return BadTensor(tensor, "has the shape ", QuoteShape(tensor), "; give each size in full");
  RETURN_IF_ERROR(CheckRows(tensor.shape[0], max_rows));
  const size_t rows = tensor.shape[0];
  const std::vector<size_t> sizes(tensor.shape.begin() + 1, tensor.shape.end());
  ASSIGN_OR_RETURN(const TensorCell cell,
                   At("the input " + Quote(tensor.name), CellOfShape(sizes)));
  const std::vector<float> values = std::move(tensor.values);
  if (values.size() != rows * cell.size() || tensor.cells.size() > 0) {
    return BadTensor(tensor, "has ", Count(values.size(), "number"), ", but its shape says ",
                     rows * cell.size(), "; make them agree");
  }
  for (size_t row = 0; row < rows; ++row) {
    const std::span<const float> own = std::span(values).subspan(row * cell.size(), cell.size());
    RETURN_IF_ERROR(AppendWords(WordsOf(cell, own), tensor.cells));
  }
  return absl::OkStatus();
}

absl::Status CheckCells(const InputTensor& tensor, bool is_tensor_column) {
  const std::vector<int64_t>& shape = tensor.shape;
  if (!IsColumn(shape)) {
    return BadTensor(
        tensor, "has the shape ", QuoteShape(tensor),
        is_tensor_column
            ? "; send numbers, or BYTES of the shape [N] with a list or a file for each row"
            : "; send each column as an input of its own, with the shape [N] or [N,1]");
  }
  if (tensor.has_images && !is_tensor_column)
    return BadTensor(tensor, "holds a PNG or JPEG file, but is no image column; send UTF-8");
  if (std::cmp_equal(shape[0], tensor.cells.size())) return absl::OkStatus();
  return BadTensor(tensor, "has ", Count(tensor.cells.size(), "value"), ", but its shape says ",
                   shape[0], "; make them agree");
}

// Leaves a cell for each row, and gives their type.
absl::StatusOr<TextTable::Type> MakeCells(InputTensor& tensor, bool is_tensor_column,
                                          size_t max_rows) {
  RETURN_IF_ERROR(TypeOf(tensor).status());
  if (is_tensor_column && tensor.HasArrays()) {
    RETURN_IF_ERROR(FoldArrays(tensor, max_rows));
    return tensor.shape.size() == 4 ? TextTable::Type::kImage : TextTable::Type::kArray;
  }
  RETURN_IF_ERROR(CheckCells(tensor, is_tensor_column));
  return tensor.datatype == kTextType ? TextTable::Type::kUnknown : TextTable::Type::kNumber;
}

}  // namespace

bool InputTensor::HasArrays() const {
  return shape.size() > 1 && !IsColumn(shape) && datatype != kTextType;
}

std::string CellOf(double value) { return SpellReal(value); }
std::string CellOf(float value) { return SpellReal(value); }
std::string CellOf(bool value) { return value ? "true" : "false"; }

absl::Status AppendText(absl::string_view text, InputTensor& tensor) {
  if (IsPicture(text)) {
    tensor.has_images = true;
    tensor.cells.Append(absl::Base64Escape(text));
    return absl::OkStatus();
  }
  if (!IsUtf8(text))
    return BadTensor(tensor, "is not UTF-8 in row ", tensor.cells.size() + 1,
                     "; encode it so, or send a PNG or JPEG file");
  tensor.cells.Append(Trim(text));
  return absl::OkStatus();
}

absl::Status AppendRaw(absl::string_view raw, InputTensor& tensor) {
  ASSIGN_OR_RETURN(const Datatype type, TypeOf(tensor));
  return type.append(raw, tensor);
}

absl::Status CheckTensorCount(size_t count) {
  if (count <= kMostColumns) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the request has more than ", kMostColumns,
                                                   " tensors; send only the model's columns"));
}

absl::StatusOr<TextTable> JoinInputs(std::vector<InputTensor> inputs,
                                     const std::set<std::string>& tensor_columns, size_t max_rows) {
  if (inputs.empty())
    return BadInput("the request has no inputs; send one for each column in the model's metadata");
  // Without a separator, numbers are read as in JSON Lines.
  TextTable table{.sources = {{.name = "the request", .separator = '\0', .has_lines = false}}};
  table.has_unrelated_rows = true;
  for (InputTensor& input : inputs) {
    const bool is_tensor_column =
        !tensor_columns.empty() && tensor_columns.contains(LooseName(input.name));
    ASSIGN_OR_RETURN(const TextTable::Type type, MakeCells(input, is_tensor_column, max_rows));
    const size_t rows = (table.columns.empty() ? input.cells : table.columns.front()).size();
    if (input.cells.size() != rows) {
      return BadTensor(input, "has ", Count(input.cells.size(), "row"), ", but the first has ",
                       rows, "; give all the same number");
    }
    table.AddColumn(std::move(input.name), type, std::move(input.cells));
  }
  RETURN_IF_ERROR(CheckRows(std::ssize(table.columns.front()), max_rows));
  table.NumberRows(table.columns.front().size());
  return table;
}

std::string OutputTensor::Raw() const {
  std::string raw;
  for (const Answer& value : values) {
    if (const std::string* text = std::get_if<std::string>(&value)) {
      Put(static_cast<uint32_t>(text->size()), raw);
      raw += *text;
    } else {
      Put(std::get<double>(value), raw);
    }
  }
  return raw;
}

}  // namespace accrete
