#include "table/read/typed_columns.h"

#include <array>
#include <cstring>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/match.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/lines.h"
#include "table/read/pictures.h"

namespace accrete {
namespace {

constexpr absl::string_view kFirstLine = "accrete-columns\n";
constexpr absl::string_view kEncodedImage = "encoded_image";

absl::Status Damaged() { return BadInput("its typed columns are damaged; write them again"); }

absl::StatusOr<std::vector<absl::string_view>> TakeCells(size_t rows, absl::string_view& bytes) {
  if (rows > bytes.size() / sizeof(uint32_t)) return Damaged();
  const char* lengths = bytes.data();
  bytes.remove_prefix(rows * sizeof(uint32_t));
  std::vector<absl::string_view> cells(rows);
  for (size_t row = 0; row < rows; ++row) {
    uint32_t length = 0;
    std::memcpy(&length, lengths + row * sizeof length, sizeof length);
    if (length > kLargestCell) {
      return BadInput("row ", row + 1, " has a cell longer than the limit of ", kLargestCell >> 20,
                      " MiB; shorten it");
    }
    if (length > bytes.size()) return Damaged();
    cells[row] = bytes.substr(0, length);
    bytes.remove_prefix(length);
  }
  return cells;
}

absl::StatusOr<Words> CopyWords(absl::string_view cell) {
  if (cell.size() % sizeof(uint32_t) != 0) return Damaged();
  Words words(cell.size() / sizeof(uint32_t));
  std::memcpy(words.data(), cell.data(), cell.size());
  if (words.size() >= TensorCell::kHeaderWords) {
    const TensorCell shape = TensorCell::Of(words);
    RETURN_IF_ERROR(
        CellOfShape(std::array<size_t, 3>{shape.height, shape.width, shape.channels}).status());
  }
  if (!TensorCell::AreSound(words)) return Damaged();
  return WordsOf(TensorCell::Of(words));
}

TextTable::Type TypeNamed(const std::string& name) {
  if (name == "number") return TextTable::Type::kNumber;
  if (name == "category") return TextTable::Type::kCategory;
  if (name == "array") return TextTable::Type::kArray;
  if (name == "image" || name == kEncodedImage) return TextTable::Type::kImage;
  return name == "string" ? TextTable::Type::kString : TextTable::Type::kUnknown;
}

absl::StatusOr<TextColumn> TakeTexts(size_t rows, absl::string_view& bytes) {
  ASSIGN_OR_RETURN(const std::vector<absl::string_view> cells, TakeCells(rows, bytes));
  TextColumn column;
  for (const absl::string_view cell : cells) {
    if (!IsUtf8(cell)) return Damaged();
    column.Append(Trim(cell));
  }
  return column;
}

absl::StatusOr<TextColumn> TakeTensors(size_t rows, bool are_encoded, absl::string_view& bytes) {
  ASSIGN_OR_RETURN(const std::vector<absl::string_view> cells, TakeCells(rows, bytes));
  return CollectTensors(rows, [&](size_t row) -> absl::StatusOr<Words> {
    if (cells[row].empty()) return Words();
    return At(absl::StrCat("row ", row + 1),
              are_encoded ? DecodePicture(cells[row]) : CopyWords(cells[row]));
  });
}

}  // namespace

bool IsTypedColumns(absl::string_view bytes) { return absl::StartsWith(bytes, kFirstLine); }

absl::StatusOr<TextTable> ParseTypedColumns(absl::string_view bytes) {
  bytes.remove_prefix(kFirstLine.size());
  TextTable table;
  size_t rows = 0;
  std::vector<std::string> types;
  try {
    const auto header = nlohmann::json::parse(std::string(TakeLine(bytes)));
    table.sources = {{.name = header.at("name")}};
    rows = header.at("rows");
    for (const nlohmann::json& column : header.at("columns")) {
      table.names.emplace_back(Trim(column.at("name").get<std::string>()));
      table.types.push_back(TypeNamed(types.emplace_back(column.at("type"))));
    }
  } catch (const nlohmann::json::exception&) {
    return Damaged();
  }
  if (table.names.empty()) return BadInput("it has no columns; add some");
  if (table.names.size() > kMostColumns)
    return BadInput("it has more columns than the limit of ", kMostColumns, "; keep fewer");
  for (size_t i = 0; i < types.size(); ++i) {
    ASSIGN_OR_RETURN(table.columns.emplace_back(),
                     At("column " + Quote(table.names[i]),
                        table.HasWords(i) ? TakeTensors(rows, types[i] == kEncodedImage, bytes)
                                          : TakeTexts(rows, bytes)));
  }
  if (!bytes.empty()) return Damaged();
  table.NumberRows(rows);
  return table;
}

}  // namespace accrete
