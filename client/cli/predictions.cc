#include "client/cli/predictions.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "base/text.h"
#include "client/cli/kept_columns.h"
#include "ensemble/model/answers.h"
#include "table/heads.h"

namespace accrete::cli {
namespace {

// Writes a head's answers as cells.
class AnswerWriter {
 public:
  // The head outlives it.
  AnswerWriter(const v1::Head& head, Sheet::Format format)
      : parts_(PartsOf(head)),
        columns_(AnswerColumns(parts_)),
        is_json_(format == Sheet::Format::kJsonLines) {}

  std::vector<std::string> Names() const {
    std::vector<std::string> names(columns_.size());
    std::ranges::transform(columns_, names.begin(), &AnswerColumn::name);
    return names;
  }

  std::vector<std::string> CellsOf(std::span<const double> row, const Sheet& sheet) const {
    std::vector<std::string> cells;
    for (const Answer& answer : Answers(parts_, row)) {
      if (const std::string* text = std::get_if<std::string>(&answer)) {
        cells.push_back(is_json_ && columns_[cells.size()].is_list ? *text : sheet.Text(*text));
      } else if (const double number = std::get<double>(answer); std::isnan(number)) {
        cells.emplace_back(is_json_ ? "null" : "");
      } else {
        cells.push_back(ExactNumber(number));
      }
    }
    return cells;
  }

 private:
  std::vector<HeadPart> parts_;
  std::vector<AnswerColumn> columns_;
  bool is_json_;
};

}  // namespace

absl::StatusOr<std::string> FormatPredictions(const v1::Head& head,
                                              const Matrix<double>& predictions,
                                              const TextTable& input,
                                              const std::vector<std::string>& keep,
                                              Sheet::Format format) {
  const AnswerWriter writer(head, format);
  std::vector<std::string> names = writer.Names();
  ASSIGN_OR_RETURN(const std::vector<const TextColumn*> kept, KeepColumns(input, keep, names));
  Sheet sheet(std::move(names), format);
  for (size_t row = 0; row < predictions.rows(); ++row) {
    std::vector<std::string> cells = writer.CellsOf(predictions[row], sheet);
    for (const TextColumn* column : kept) cells.push_back(sheet.Text((*column)[row]));
    sheet.AddRow(std::move(cells));
  }
  return std::move(sheet).Finish();
}

std::string FormatHeldOut(const v1::Head& head, const Matrix<double>& predictions,
                          std::span<const int> folds, Sheet::Format format) {
  const AnswerWriter writer(head, format);
  std::vector<std::string> names = writer.Names();
  names.emplace_back("fold");
  Sheet sheet(std::move(names), format);
  for (size_t row = 0; row < folds.size(); ++row) {
    std::vector<std::string> cells;
    if (folds[row] >= 0) {
      cells = writer.CellsOf(predictions[row], sheet);
      cells.push_back(absl::StrCat(folds[row]));
    }
    sheet.AddRow(std::move(cells));
  }
  return std::move(sheet).Finish();
}

}  // namespace accrete::cli
