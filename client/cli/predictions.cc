#include "client/cli/predictions.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/answers.h"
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

std::vector<std::string> NamesOf(const std::vector<HeadPart>& parts) {
  std::vector<std::string> names;
  for (const AnswerColumn& column : AnswerColumns(parts)) names.push_back(column.name);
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
  for (const Answer& answer : Answers(parts, row)) {
    const std::string* text = std::get_if<std::string>(&answer);
    cells.push_back(text != nullptr ? Text(*text, format) : ExactNumber(std::get<double>(answer)));
  }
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
