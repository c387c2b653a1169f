#include "client/cli/sheet.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace accrete::cli {
namespace {

bool IsFormula(absl::string_view text) {
  if (text.empty()) return false;
  if (text[0] == '=' || text[0] == '@') return true;
  return (text[0] == '+' || text[0] == '-') && text.find_first_of("(|!") != absl::string_view::npos;
}

}  // namespace

Sheet::Format Sheet::FormatOf(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".jsonl") ? Format::kJsonLines : Format::kCsv;
}

Sheet::Sheet(std::vector<std::string> names, Format format)
    : names_(std::move(names)), is_csv_(format == Format::kCsv) {
  for (std::string& name : names_) name = Text(name);
  if (is_csv_) text_ = absl::StrJoin(names_, ",") + "\n";
}

std::string Sheet::Text(absl::string_view text) const {
  if (!is_csv_) return nlohmann::json(std::string(text)).dump();
  std::string cell = absl::StrCat(IsFormula(text) ? "'" : "", text);
  // Spreadsheets in some locales split at semicolons and tabs, which would start a new cell.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

void Sheet::AddRow(std::vector<std::string> cells) {
  cells.resize(names_.size(), is_csv_ ? "" : "null");
  for (size_t i = 0; !is_csv_ && i < cells.size(); ++i)
    cells[i] = absl::StrCat(names_[i], ":", cells[i]);
  absl::StrAppend(&text_, is_csv_ ? "" : "{", absl::StrJoin(cells, ","), is_csv_ ? "\n" : "}\n");
}

}  // namespace accrete::cli
