#include "table/read/npy.h"

#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/arrays.h"
#include "table/read/byte_order.h"
#include "table/read/limits.h"

namespace accrete {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";

// What each item of the array has one of. An array that is not structured has one without a name.
struct ItemField {
  std::string name;
  ItemType type;
  std::vector<size_t> shape;
  size_t offset = 0;
  size_t size = 0;
};

struct Header {
  std::vector<ItemField> fields;
  size_t item_size = 0;
  std::vector<size_t> shape;
  bool has_fortran_order = false;
};

absl::Status Damaged() {
  return BadInput("its NumPy header is damaged or cut short; save the array again");
}

absl::StatusOr<std::vector<size_t>> ParseShape(const std::string& numbers) {
  std::vector<size_t> shape;
  // Python 2 ended each with an L.
  for (const absl::string_view number :
       absl::StrSplit(numbers, absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(number, &shape.emplace_back())) return Damaged();
  }
  return shape;
}

// From a name such as <f4 or |S12.
absl::StatusOr<ItemType> ParseType(const std::string& name) {
  if (absl::StartsWith(name, "|O")) {
    return BadInput(
        "it holds pickled Python objects, which are never read; save numbers or strings, as with "
        "astype(float) or astype(str), and pad sequences with NaN to one length");
  }
  static const RE2 kKnown(R"([<>|=](b1|[ui][1248]|f[248]|[SU][1-9]\d{0,5}))");
  ItemType type;
  if (!RE2::FullMatch(name, kKnown) || !absl::SimpleAtoi(name.substr(2), &type.size)) {
    return BadInput("the dtype ", Quote(name),
                    " is not read; convert it with astype(float), or dates with astype(str)");
  }
  type.kind = static_cast<ItemType::Kind>(name[1]);
  if (type.kind == ItemType::kUtf32) type.size *= sizeof(char32_t);
  type.order = name[0] == '>' ? std::endian::big : std::endian::little;
  return type;
}

absl::Status AddField(std::string name, const std::string& type, const std::string& shape,
                      Header& header) {
  static const RE2 kPadding(R"(\|V(\d{1,6}))");
  if (size_t padding = 0; name.empty() && RE2::FullMatch(type, kPadding, &padding)) {
    header.item_size += padding;
    return absl::OkStatus();
  }
  ItemField field{.name = std::move(name), .offset = header.item_size};
  ASSIGN_OR_RETURN(field.type, ParseType(type));
  ASSIGN_OR_RETURN(field.shape, ParseShape(shape));
  field.size = field.type.size;
  for (const size_t length : field.shape) {
    if (length > kLargestText || (field.size *= length) > kLargestText) return Damaged();
  }
  header.item_size += field.size;
  header.fields.push_back(std::move(field));
  return absl::OkStatus();
}

// From the inside of a list such as [('age', '<f8'), ('curve', '<f4', (90,))].
absl::Status AddFields(re2::StringPiece list, Header& header) {
  static const RE2 kField(
      R"re(\((?:'([^'\\]*)'|"([^"\\]*)"), '([^']*)'(?:, \(([^)]*)\))?\),? ?)re");
  for (std::string name, other_name, type, shape;
       RE2::Consume(&list, kField, &name, &other_name, &type, &shape);) {
    RETURN_IF_ERROR(AddField(name + other_name, type, shape, header));
  }
  if (list.empty()) return absl::OkStatus();
  return BadInput("its fields are nested or have titles; save each as an array, with numpy.savez");
}

// From a Python dictionary.
absl::StatusOr<Header> ParseHeader(const std::string& text) {
  static const RE2 kType(R"('descr': *(?:'([^']*)'|\[(.*)\]))");
  static const RE2 kOrder(R"('fortran_order': *(True|False))");
  static const RE2 kShape(R"('shape': *\(([^)]*)\))");
  std::string type;
  std::string fields;
  std::string order;
  std::string shape;
  if (!RE2::PartialMatch(text, kType, &type, &fields) || !RE2::PartialMatch(text, kOrder, &order) ||
      !RE2::PartialMatch(text, kShape, &shape)) {
    return Damaged();
  }
  Header header{.has_fortran_order = order == "True"};
  ASSIGN_OR_RETURN(header.shape, ParseShape(shape));
  RETURN_IF_ERROR(fields.empty() ? AddField("", type, "", header) : AddFields(fields, header));
  if (header.fields.empty()) return Damaged();
  return header;
}

std::string FromLatin1(absl::string_view text) {
  std::string utf8;
  for (const char letter : text) {
    const auto code = static_cast<uint8_t>(letter);
    if (code >= 0x80) utf8 += static_cast<char>(0xc0 | (code >> 6));
    utf8 += static_cast<char>(code & (code >= 0x80 ? 0xbf : 0x7f));
  }
  return utf8;
}

// Takes it off the bytes, which leaves the items.
absl::StatusOr<Header> TakeHeader(absl::string_view& bytes) {
  constexpr size_t kLengthPlace = kMagic.size() + 2;
  if (!IsNpy(bytes) || bytes.size() < kLengthPlace + sizeof(uint32_t)) return Damaged();
  const char version = bytes[kMagic.size()];
  const size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  const size_t length = ReadUnsigned(bytes.substr(kLengthPlace, length_size), std::endian::little);
  bytes.remove_prefix(kLengthPlace + length_size);
  if (version < 1 || version > 3 || length > std::min(bytes.size(), kLargestCell)) return Damaged();
  const absl::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length);
  if (version == 3 && !IsUtf8(text)) return Damaged();
  return ParseHeader(version == 3 ? std::string(text) : FromLatin1(text));
}

// The view of one field of all the items.
absl::StatusOr<Array> Select(Array items, const ItemField& field) {
  items.bytes.remove_prefix(field.offset);
  items.type = field.type;
  if (field.shape.empty()) return items;
  ASSIGN_OR_RETURN(const Array inner,
                   Array::Of(items.bytes.substr(0, field.size), field.shape, field.type.size));
  items.shape = Joined<size_t>(items.shape, inner.shape);
  items.strides = Joined<size_t>(items.strides, inner.strides);
  return items;
}

}  // namespace

bool IsNpy(absl::string_view bytes) { return absl::StartsWith(bytes, kMagic); }

absl::Status AddNpy(absl::string_view bytes, const std::string& name, TextTable& table) {
  ASSIGN_OR_RETURN(const Header header, TakeHeader(bytes));
  if (header.shape.empty() && !name.empty()) {
    table.notes.push_back(absl::StrCat("Passed over ", Quote(name), ", which is a single value."));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const Array items,
                   Array::Of(bytes, header.shape, header.item_size, header.has_fortran_order));
  for (const ItemField& field : header.fields) {
    ASSIGN_OR_RETURN(const Array array, Select(items, field));
    const std::string given(Trim(field.name.empty() ? name : field.name));
    RETURN_IF_ERROR(AddArray(given.empty() ? DefaultName(array) : given, array, table));
  }
  return absl::OkStatus();
}

absl::StatusOr<TextTable> ParseNpy(absl::string_view bytes) {
  TextTable table;
  RETURN_IF_ERROR(AddNpy(bytes, "", table));
  return table;
}

}  // namespace accrete
