#include "client/cli/predictions.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/text.h"
#include "subnetworks/heads/head.h"

namespace accrete::cli {
namespace {

bool IsFormula(absl::string_view text) {
  if (text.empty()) return false;
  if (text[0] == '=' || text[0] == '@') return true;
  return (text[0] == '+' || text[0] == '-') && text.find_first_of("(|!") != absl::string_view::npos;
}

std::string Text(absl::string_view text, PredictionFormat format) {
  if (format == PredictionFormat::kJsonLines) return nlohmann::json(std::string(text)).dump();
  std::string cell = absl::StrCat(IsFormula(text) ? "'" : "", text);
  // Spreadsheets in some locales split at semicolons and tabs, which would start a new cell.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

// The shortest digits that read back as the same double.
std::string Number(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace

absl::StatusOr<std::string> FormatPredictions(const v1::Head& head,
                                              const Matrix<double>& predictions,
                                              const TextTable& input,
                                              const std::vector<std::string>& keep,
                                              PredictionFormat format) {
  std::vector<std::string> names = {"prediction"};
  for (const std::string& name : head.classes()) names.push_back("proba_" + name);
  std::vector<const TextColumn*> kept;
  for (const std::string& name : keep) {
    ASSIGN_OR_RETURN(const size_t place, At("--keep", input.Find(name)));
    if (std::ranges::count(names, name) > 0) {
      return BadInput("--keep: the output already has a column ", Quote(name),
                      "; rename it or leave it out");
    }
    names.push_back(name);
    kept.push_back(&input.columns[place]);
  }
  for (std::string& name : names) name = Text(name, format);

  const bool csv = format == PredictionFormat::kCsv;
  std::string output = csv ? absl::StrJoin(names, ",") + "\n" : "";
  for (size_t row = 0; row < predictions.rows(); ++row) {
    std::vector<std::string> cells;
    if (!head.classes().empty()) {
      cells.push_back(
          Text(head.classes(static_cast<int>(LikeliestClass(predictions[row]))), format));
    }
    for (const double value : predictions[row]) cells.push_back(Number(value));
    for (const TextColumn* column : kept) cells.push_back(Text((*column)[row], format));
    for (size_t i = 0; !csv && i < cells.size(); ++i)
      cells[i] = absl::StrCat(names[i], ":", cells[i]);
    absl::StrAppend(&output, csv ? "" : "{", absl::StrJoin(cells, ","), csv ? "\n" : "}\n");
  }
  return output;
}

}  // namespace accrete::cli
