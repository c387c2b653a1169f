#include "client/cli/predictions.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/answers.h"
#include "table/heads.h"

namespace accrete::cli {
namespace {

std::vector<std::string> NamesOf(const std::vector<HeadPart>& parts) {
  std::vector<std::string> names;
  for (const AnswerColumn& column : AnswerColumns(parts)) names.push_back(column.name);
  return names;
}

std::vector<std::string> CellsOf(const std::vector<HeadPart>& parts, std::span<const double> row,
                                 const Sheet& sheet) {
  std::vector<std::string> cells;
  for (const Answer& answer : Answers(parts, row)) {
    const std::string* text = std::get_if<std::string>(&answer);
    cells.push_back(text != nullptr ? sheet.Text(*text) : ExactNumber(std::get<double>(answer)));
  }
  return cells;
}

}  // namespace

absl::StatusOr<std::string> FormatPredictions(const v1::Head& head,
                                              const Matrix<double>& predictions,
                                              const TextTable& input,
                                              const std::vector<std::string>& keep,
                                              Sheet::Format format) {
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
    std::vector<std::string> cells = CellsOf(parts, predictions[row], sheet);
    for (const TextColumn* column : kept) cells.push_back(sheet.Text((*column)[row]));
    sheet.AddRow(std::move(cells));
  }
  return std::move(sheet).Finish();
}

std::string FormatHeldOut(const v1::Head& head, const Matrix<double>& predictions,
                          std::span<const int> folds, Sheet::Format format) {
  const std::vector<HeadPart> parts = PartsOf(head);
  std::vector<std::string> names = NamesOf(parts);
  names.emplace_back("fold");
  Sheet sheet(std::move(names), format);
  for (size_t row = 0; row < folds.size(); ++row) {
    std::vector<std::string> cells;
    if (folds[row] >= 0) {
      cells = CellsOf(parts, predictions[row], sheet);
      cells.push_back(absl::StrCat(folds[row]));
    }
    sheet.AddRow(std::move(cells));
  }
  return std::move(sheet).Finish();
}

}  // namespace accrete::cli
