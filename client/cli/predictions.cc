#include "client/cli/predictions.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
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

void AddNames(const v1::Head& head, const std::string& prefix, std::vector<std::string>& names) {
  names.push_back(prefix + "prediction");
  for (const std::string& name : head.classes())
    names.push_back(absl::StrCat(prefix, "proba_", name));
  for (const double level : head.levels()) names.push_back(prefix + "quantile_" + Number(level));
}

std::string LikelyTags(const v1::Head& head, std::span<const double> chances) {
  std::vector<std::string> tags;
  for (int k = 0; k < head.classes_size(); ++k) {
    if (chances[k] > 0.5) tags.push_back(head.classes(k));
  }
  return absl::StrJoin(tags, head.separators().substr(0, 1));
}

// Takes the head's values off the front of `row`.
void AddCells(const v1::Head& head, PredictionFormat format, std::span<const double>& row,
              std::vector<std::string>& cells) {
  const std::span<const double> own =
      row.first(std::max({head.classes_size(), head.levels_size(), 1}));
  row = row.subspan(own.size());
  if (head.kind() == v1::Head::MULTILABEL) {
    cells.push_back(Text(LikelyTags(head, own), format));
  } else if (head.kind() == v1::Head::QUANTILE) {
    const auto middle = std::ranges::min_element(
        head.levels(), {}, [](double level) { return std::abs(level - 0.5); });
    cells.push_back(Number(own[middle - head.levels().begin()]));
  } else if (!head.classes().empty()) {
    cells.push_back(Text(head.classes(static_cast<int>(LikeliestClass(own))), format));
  }
  for (const double value : own) cells.push_back(Number(value));
}

}  // namespace

absl::StatusOr<std::string> FormatPredictions(const v1::Head& head,
                                              const Matrix<double>& predictions,
                                              const TextTable& input,
                                              const std::vector<std::string>& keep,
                                              PredictionFormat format) {
  const std::vector<HeadPart> parts = PartsOf(head);
  std::vector<std::string> names;
  for (const HeadPart& part : parts)
    AddNames(part.head, parts.size() == 1 ? "" : part.head.name() + "_", names);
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
    std::span<const double> values = predictions[row];
    for (const HeadPart& part : parts) AddCells(part.head, format, values, cells);
    for (const TextColumn* column : kept) cells.push_back(Text((*column)[row], format));
    for (size_t i = 0; !csv && i < cells.size(); ++i)
      cells[i] = absl::StrCat(names[i], ":", cells[i]);
    absl::StrAppend(&output, csv ? "" : "{", absl::StrJoin(cells, ","), csv ? "\n" : "}\n");
  }
  return output;
}

}  // namespace accrete::cli
