#include "client/cli/predictions.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/text.h"
#include "subnetworks/heads/decision.h"
#include "table/heads.h"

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

void AddNames(const v1::Head& head, const std::string& prefix, std::vector<std::string>& names) {
  names.push_back(prefix + "prediction");
  for (const std::string& name : head.classes())
    names.push_back(absl::StrCat(prefix, "proba_", name));
  for (const double level : head.levels())
    names.push_back(prefix + "quantile_" + ExactNumber(level));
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
    cells.push_back(ExactNumber(own[middle - head.levels().begin()]));
  } else if (!head.classes().empty()) {
    cells.push_back(Text(head.classes(Decide(head.decision(), own)), format));
  }
  for (const double value : own) cells.push_back(ExactNumber(value));
}

std::vector<std::string> NamesOf(const std::vector<HeadPart>& parts) {
  std::vector<std::string> names;
  for (const HeadPart& part : parts)
    AddNames(part.head, parts.size() == 1 ? "" : part.head.name() + "_", names);
  return names;
}

// Takes each row's cells as they are to be written.
class Sheet {
 public:
  Sheet(std::vector<std::string> names, PredictionFormat format)
      : names_(std::move(names)), is_csv_(format == PredictionFormat::kCsv) {
    for (std::string& name : names_) name = Text(name, format);
    if (is_csv_) text_ = absl::StrJoin(names_, ",") + "\n";
  }

  void AddRow(std::vector<std::string> cells) {
    cells.resize(names_.size(), is_csv_ ? "" : "null");
    for (size_t i = 0; !is_csv_ && i < cells.size(); ++i)
      cells[i] = absl::StrCat(names_[i], ":", cells[i]);
    absl::StrAppend(&text_, is_csv_ ? "" : "{", absl::StrJoin(cells, ","), is_csv_ ? "\n" : "}\n");
  }

  std::string Finish() && { return std::move(text_); }

 private:
  std::vector<std::string> names_;
  bool is_csv_;
  std::string text_;
};

std::vector<std::string> CellsOf(const std::vector<HeadPart>& parts, std::span<const double> row,
                                 PredictionFormat format) {
  std::vector<std::string> cells;
  for (const HeadPart& part : parts) AddCells(part.head, format, row, cells);
  return cells;
}

}  // namespace

PredictionFormat FormatOf(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".jsonl") ? PredictionFormat::kJsonLines
                                                  : PredictionFormat::kCsv;
}

absl::StatusOr<std::string> FormatPredictions(const v1::Head& head,
                                              const Matrix<double>& predictions,
                                              const TextTable& input,
                                              const std::vector<std::string>& keep,
                                              PredictionFormat format) {
  const std::vector<HeadPart> parts = PartsOf(head);
  std::vector<std::string> names = NamesOf(parts);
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
  Sheet sheet(std::move(names), format);
  for (size_t row = 0; row < predictions.rows(); ++row) {
    std::vector<std::string> cells = CellsOf(parts, predictions[row], format);
    for (const TextColumn* column : kept) cells.push_back(Text((*column)[row], format));
    sheet.AddRow(std::move(cells));
  }
  return std::move(sheet).Finish();
}

std::string FormatHeldOut(const v1::Head& head, const Matrix<double>& predictions,
                          std::span<const int> folds, PredictionFormat format) {
  const std::vector<HeadPart> parts = PartsOf(head);
  std::vector<std::string> names = NamesOf(parts);
  names.emplace_back("fold");
  Sheet sheet(std::move(names), format);
  for (size_t row = 0; row < folds.size(); ++row) {
    std::vector<std::string> cells;
    if (folds[row] >= 0) {
      cells = CellsOf(parts, predictions[row], format);
      cells.push_back(absl::StrCat(folds[row]));
    }
    sheet.AddRow(std::move(cells));
  }
  return std::move(sheet).Finish();
}

}  // namespace accrete::cli
