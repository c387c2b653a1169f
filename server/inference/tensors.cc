#include "server/inference/tensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/limits.h"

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
  while (!raw.empty()) tensor.cells.Append(CellOf(static_cast<Value>(Take<Stored>(raw))));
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

absl::Status CheckShape(const InputTensor& tensor) {
  const std::vector<int64_t>& shape = tensor.shape;
  if (shape.empty() || shape.size() > 2 || (shape.size() == 2 && shape[1] != 1)) {
    return BadTensor(tensor, "has the shape ", Quote("[" + absl::StrJoin(shape, ",") + "]"),
                     "; send each column as an input of its own, with the shape [N] or [N,1]");
  }
  if (std::cmp_equal(shape[0], tensor.cells.size())) return absl::OkStatus();
  return BadTensor(tensor, "has ", Count(tensor.cells.size(), "value"), ", but its shape says ",
                   shape[0], "; make them agree");
}

}  // namespace

std::string CellOf(double value) { return SpellReal(value); }
std::string CellOf(float value) { return SpellReal(value); }
std::string CellOf(bool value) { return value ? "true" : "false"; }

absl::Status AppendText(absl::string_view text, InputTensor& tensor) {
  if (!IsUtf8(text))
    return BadTensor(tensor, "is not UTF-8 in row ", tensor.cells.size() + 1, "; encode it so");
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

absl::StatusOr<TextTable> JoinInputs(std::vector<InputTensor> inputs, size_t max_rows) {
  if (inputs.empty())
    return BadInput("the request has no inputs; send one for each column in the model's metadata");
  const size_t rows = inputs.front().cells.size();
  // Without a separator, numbers are read as in JSON Lines.
  TextTable table{.sources = {{.name = "the request", .separator = '\0', .has_lines = false}}};
  table.has_unrelated_rows = true;
  for (InputTensor& input : inputs) {
    RETURN_IF_ERROR(TypeOf(input).status());
    RETURN_IF_ERROR(CheckShape(input));
    if (input.cells.size() != rows) {
      return BadTensor(input, "has ", Count(input.cells.size(), "row"), ", but the first has ",
                       rows, "; give all the same number");
    }
    table.types.push_back(input.datatype == kTextType ? TextTable::Type::kUnknown
                                                      : TextTable::Type::kNumber);
    table.names.push_back(std::move(input.name));
    table.columns.push_back(std::move(input.cells));
  }
  if (rows > max_rows) {
    return absl::ResourceExhaustedError(absl::StrCat("the request has ", rows,
                                                     " rows, and this server's --max-rows is ",
                                                     max_rows, "; send them in several requests"));
  }
  table.lines.resize(rows);
  std::iota(table.lines.begin(), table.lines.end(), 1);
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
