#include "table/read/typed_columns.h"

#include <cstring>
#include <nlohmann/json.hpp>
#include <numeric>

#include "absl/strings/match.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/lines.h"

namespace accrete {
namespace {

constexpr absl::string_view kFirstLine = "accrete-columns\n";

absl::Status Damaged() { return BadInput("its typed columns are damaged; write them again"); }

absl::Status TakeCells(size_t rows, absl::string_view& bytes, TextColumn& column) {
  if (rows > bytes.size() / sizeof(uint32_t)) return Damaged();
  const char* lengths = bytes.data();
  bytes.remove_prefix(rows * sizeof(uint32_t));
  for (size_t row = 0; row < rows; ++row) {
    uint32_t length = 0;
    std::memcpy(&length, lengths + row * sizeof length, sizeof length);
    if (length > kLargestCell) {
      return BadInput("row ", row + 1, " has a cell longer than the limit of ", kLargestCell >> 20,
                      " MiB; shorten it");
    }
    if (length > bytes.size() || !IsUtf8(bytes.substr(0, length))) return Damaged();
    column.Append(Trim(bytes.substr(0, length)));
    bytes.remove_prefix(length);
  }
  return absl::OkStatus();
}

TextTable::Type TypeNamed(const std::string& name) {
  if (name == "number") return TextTable::Type::kNumber;
  if (name == "category") return TextTable::Type::kCategory;
  return name == "string" ? TextTable::Type::kString : TextTable::Type::kUnknown;
}

}  // namespace

bool IsTypedColumns(absl::string_view bytes) { return absl::StartsWith(bytes, kFirstLine); }

absl::StatusOr<TextTable> ParseTypedColumns(absl::string_view bytes) {
  bytes.remove_prefix(kFirstLine.size());
  TextTable table;
  size_t rows = 0;
  try {
    const auto header = nlohmann::json::parse(std::string(TakeLine(bytes)));
    table.sources = {{.name = header.at("name"), .separator = '\0', .has_lines = false}};
    rows = header.at("rows");
    for (const nlohmann::json& column : header.at("columns")) {
      table.names.emplace_back(Trim(column.at("name").get<std::string>()));
      table.types.push_back(TypeNamed(column.at("type")));
    }
  } catch (const nlohmann::json::exception&) {
    return Damaged();
  }
  if (table.names.empty()) return BadInput("it has no columns; add some");
  if (table.names.size() > kMostColumns)
    return BadInput("it has more columns than the limit of ", kMostColumns, "; keep fewer");
  for (const std::string& name : table.names)
    RETURN_IF_ERROR(
        At("column " + Quote(name), TakeCells(rows, bytes, table.columns.emplace_back())));
  if (!bytes.empty()) return Damaged();
  table.lines.resize(rows);
  std::iota(table.lines.begin(), table.lines.end(), 1);
  return table;
}

}  // namespace accrete
