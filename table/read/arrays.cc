#include "table/read/arrays.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/byte_order.h"
#include "table/read/limits.h"
#include "table/read/tensor_cells.h"

namespace accrete {
namespace {

std::span<const size_t> CellShape(const Array& array) { return std::span(array.shape).subspan(1); }

bool HasScalars(const Array& array) {
  return std::ranges::all_of(CellShape(array), [](size_t length) { return length == 1; });
}

bool HasBytes(const ItemType& type) { return type.kind == ItemType::kUnsigned && type.size == 1; }
bool HasText(const ItemType& type) {
  return type.kind == ItemType::kBytes || type.kind == ItemType::kUtf32;
}

int64_t SignedOf(uint64_t bits, size_t size) {
  const size_t unused = 64 - 8 * size;
  return static_cast<int64_t>(bits << unused) >> unused;
}

double HalfOf(uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10) & 0x1f);
  const auto fraction = static_cast<double>(bits & 0x3ff);
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 0x400 + fraction, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? HUGE_VAL : kGap;
  return (bits & 0x8000) == 0 ? magnitude : -magnitude;
}

double NumberOf(absl::string_view item, const ItemType& type) {
  const uint64_t bits = ReadUnsigned(item, type.order);
  if (type.kind == ItemType::kSigned) return static_cast<double>(SignedOf(bits, type.size));
  if (type.kind != ItemType::kFloat) return static_cast<double>(bits);
  if (type.size == sizeof(double)) return std::bit_cast<double>(bits);
  return type.size == sizeof(float) ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                    : HalfOf(bits);
}

std::string Utf8Of(absl::string_view item, std::endian order) {
  std::vector<UChar32> letters;
  for (; !item.empty(); item.remove_prefix(sizeof(UChar32)))
    letters.push_back(static_cast<UChar32>(ReadUnsigned(item.substr(0, sizeof(UChar32)), order)));
  std::string text;
  icu::UnicodeString::fromUTF32(letters.data(), static_cast<int32_t>(letters.size()))
      .toUTF8String(text);
  return text;
}

std::string TextOf(absl::string_view item, const ItemType& type) {
  if (HasText(type)) {
    std::string text = type.kind == ItemType::kUtf32 ? Utf8Of(item, type.order) : std::string(item);
    text.resize(text.find_last_not_of('\0') + 1);
    return text;
  }
  const uint64_t bits = ReadUnsigned(item, type.order);
  if (type.kind == ItemType::kBool) return bits == 0 ? "false" : "true";
  if (type.kind == ItemType::kUnsigned) return absl::StrCat(bits);
  if (type.kind == ItemType::kSigned) return absl::StrCat(SignedOf(bits, type.size));
  const double value = NumberOf(item, type);
  if (type.size < sizeof(double)) return FloatText(static_cast<float>(value));
  return std::isnan(value) ? "" : ExactNumber(value);
}

absl::StatusOr<TextColumn> ReadScalars(const Array& array) {
  TextColumn column;
  for (size_t row = 0; row < array.shape[0]; ++row) {
    const std::string text =
        TextOf(array.bytes.substr(row * array.strides[0], array.type.size), array.type);
    if (!IsUtf8(text))
      return BadInput("row ", row + 1, " has bytes that are not UTF-8; decode them to strings");
    RETURN_IF_ERROR(AppendCell(Trim(text), column));
  }
  return column;
}

// Where a cell's values lie from its first, in the order that a tensor has them.
std::vector<size_t> OffsetsInCell(const Array& array) {
  std::vector<size_t> offsets = {0};
  for (size_t axis = 1; axis < array.shape.size(); ++axis) {
    std::vector<size_t> finer;
    for (const size_t offset : offsets) {
      for (size_t i = 0; i < array.shape[axis]; ++i)
        finer.push_back(offset + i * array.strides[axis]);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

absl::StatusOr<TextColumn> ReadTensors(const Array& array) {
  if (HasText(array.type))
    return BadInput("it has several strings in each row; save each column as an array of its own");
  ASSIGN_OR_RETURN(TensorCell shape, CellOfShape(CellShape(array)));
  shape.has_bytes = HasBytes(array.type);
  const std::vector<size_t> offsets = OffsetsInCell(array);
  const bool lies_ready =
      shape.has_bytes && offsets.back() + 1 == offsets.size() && std::ranges::is_sorted(offsets);
  return CollectTensors(array.shape[0], [&](size_t row) {
    TensorCell cell = shape;
    const char* first = array.bytes.data() + row * array.strides[0];
    cell.values = first;
    if (lies_ready) return WordsOf(cell);
    std::vector<float> values(offsets.size());
    std::ranges::transform(offsets, values.begin(), [&](size_t offset) {
      return static_cast<float>(NumberOf({first + offset, array.type.size}, array.type));
    });
    return WordsOf(cell, values);
  });
}

TextTable::Type TypeOf(const Array& array) {
  if (!HasScalars(array))
    return CellShape(array).size() == 3 ? TextTable::Type::kImage : TextTable::Type::kArray;
  if (HasText(array.type)) return TextTable::Type::kString;
  return array.type.kind == ItemType::kBool ? TextTable::Type::kCategory : TextTable::Type::kNumber;
}

}  // namespace

absl::StatusOr<Array> Array::Of(absl::string_view bytes, std::vector<size_t> shape, size_t step,
                                bool has_fortran_order) {
  const auto size = std::accumulate(shape.begin(), shape.end(), static_cast<double>(step),
                                    std::multiplies<double>());
  if (shape.empty() || size == 0)
    return BadInput("the array is empty, or a single value; its first dimension must be the rows");
  if (size != static_cast<double>(bytes.size())) {
    return BadInput("an array of ", absl::StrJoin(shape, " x "), " takes ", ExactNumber(size),
                    " bytes, but the file has ", bytes.size(),
                    " for it; it is cut short or damaged, so get a fresh copy of it");
  }
  std::vector<size_t> strides(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    const size_t axis = has_fortran_order ? i : shape.size() - 1 - i;
    strides[axis] = std::exchange(step, step * shape[axis]);
  }
  return Array{bytes, std::move(shape), std::move(strides)};
}

std::string DefaultName(const Array& array) {
  if (HasScalars(array)) return "label";
  const size_t rank = CellShape(array).size();
  return rank == 3 || (rank == 2 && HasBytes(array.type)) ? "image" : "values";
}

absl::Status AddArray(const std::string& name, const Array& array, TextTable& table) {
  if (table.names.empty()) table.NumberRows(array.shape[0]);
  if (array.shape[0] != table.rows()) {
    return BadInput(Quote(name), " has ", Count(array.shape[0], "row"), ", but ",
                    Quote(table.names.front()), " has ", table.rows(),
                    "; save each table, such as the training and the test rows, in its own file");
  }
  if (table.names.size() == kMostColumns)
    return BadInput("it has more columns than the limit of ", kMostColumns, "; keep fewer");
  ASSIGN_OR_RETURN(
      TextColumn cells,
      At("column " + Quote(name), HasScalars(array) ? ReadScalars(array) : ReadTensors(array)));
  table.AddColumn(name, TypeOf(array), std::move(cells));
  return absl::OkStatus();
}

std::string FloatText(float value) {
  if (std::isnan(value)) return "";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

}  // namespace accrete
