// The commands that say how a model comes to its answers.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/new_rows.h"
#include "client/cli/sheet.h"
#include "client/cli/terminal.h"
#include "ensemble/explain/explain.h"
#include "ensemble/report/report.h"
#include "ensemble/review/review.h"
#include "table/prepare/splitting.h"
#include "table/schema/labels.h"

namespace accrete::cli {
namespace {

absl::Status CheckOut(const Flags& flags) {
  std::vector<std::string> inputs = flags.rows;
  inputs.push_back(flags.model);
  return flags.out.empty() ? absl::OkStatus() : CheckOutput(flags.out, inputs);
}

// The model's, with a review of the flags' rows if there are any.
absl::StatusOr<v1::Manifest> ReadReviewedManifest(const Flags& flags) {
  ASSIGN_OR_RETURN(ModelFile file, ReadModelFile(flags.model));
  if (flags.rows.empty()) return std::move(file.manifest);
  ASSIGN_OR_RETURN(const Model model, At(flags.model, Model::Load(file)));
  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags.rows, model.columns()));
  ASSIGN_OR_RETURN(LabelledRows labelled, ReadLabels(text, model.head()));
  const std::string& group = file.manifest.spec().group();
  if (const auto place = text.Match({group}); !group.empty() && place.ok())
    labelled.targets.units = FindGroups({text, place->front(), labelled.rows});
  ASSIGN_OR_RETURN(const Table table, Convert(model, text, labelled.rows));
  NoteAll(labelled.notes);
  *file.manifest.mutable_review() = ReviewRows(model, table, labelled.targets);
  return std::move(file.manifest);
}

absl::StatusOr<std::string> ListImportances(const Flags& flags) {
  ASSIGN_OR_RETURN(const v1::Manifest manifest, ReadReviewedManifest(flags));
  const v1::Review& review = manifest.review();
  if (review.importances().empty() && !flags.rows.empty())
    return BadInput(
        "the model's loss on these rows is not finite; look for extreme cells or labels");
  if (review.importances().empty()) {
    return BadInput(flags.model,
                    " holds no importances, as its job had not ended, or left no time or room for "
                    "them; measure them on labelled rows with: accrete explain ",
                    ShellWord(flags.model), " ROWS.csv --importance");
  }
  Sheet sheet({"column", "importance", "standard_error"}, Sheet::FormatOf(flags.out));
  for (const v1::Importance& importance : review.importances()) {
    std::vector<std::string> cells = {sheet.Text(importance.column()),
                                      ExactNumber(importance.rise())};
    if (importance.has_standard_error()) cells.push_back(ExactNumber(importance.standard_error()));
    sheet.AddRow(std::move(cells));
  }
  const char* rows = !flags.rows.empty()                          ? "given row"
                     : manifest.split().kind() == v1::Split::NONE ? "training row"
                                                                  : "held-out row";
  Note(absl::StrCat("Importance is how far shuffling a column raises the loss of ", review.loss(),
                    " on ", Count(review.shuffled_rows(), rows), "."));
  return std::move(sheet).Finish();
}

// An input column that has the name of one before it is told apart by a suffix.
std::vector<std::string> NameColumns(const Model& model, bool has_classes) {
  std::vector<std::string> names = {"base"};
  if (has_classes) names.insert(names.begin(), "class");
  const std::vector<std::string> reserved = names;
  const std::vector<std::string> columns = model.columns();
  for (const std::string& column : columns) {
    std::string& name = names.emplace_back(column);
    if (std::ranges::count(reserved, column) == 0) continue;
    while (std::ranges::count(columns, name) > 0) name += "_input";
    Note(absl::StrCat("The input column ", Quote(column), " is headed ", Quote(name), "."));
  }
  return names;
}

absl::StatusOr<std::string> ListContributions(const Flags& flags) {
  ASSIGN_OR_RETURN(const Model model, Model::Read(flags.model));
  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags.rows, model.columns()));
  ASSIGN_OR_RETURN(const Table table, Convert(model, text, RowRange(0, text.rows())));
  ASSIGN_OR_RETURN(const Explanation explanation,
                   ExplainRows(model, text, table, {flags.explain.head, flags.explain.class_name}));
  const auto& [head, has_classes, classes, shares] = explanation;
  if (!flags.explain.head && !model.head().parts().empty())
    Note(absl::StrCat("This explains ", Quote(head), "; --head names another head."));
  Sheet sheet(NameColumns(model, has_classes), Sheet::FormatOf(flags.out));
  for (size_t row = 0; row < table.rows; ++row) {
    std::vector<std::string> cells;
    if (has_classes) cells.push_back(sheet.Text(classes[row]));
    cells.push_back(ExactNumber(shares.bases[row]));
    // Adding 0 turns -0 into it.
    for (const double contribution : shares.contributions[row])
      cells.push_back(ExactNumber(contribution + 0.0));
    sheet.AddRow(std::move(cells));
  }
  return std::move(sheet).Finish();
}

// A page is passed on, and should not tell where its files lay.
std::string FileName(const std::string& path) { return std::filesystem::path(path).filename(); }

}  // namespace

absl::Status Explain(const Flags& flags) {
  RETURN_IF_ERROR(CheckOut(flags));
  const bool by_row = !flags.rows.empty() && !flags.explain.importance;
  ASSIGN_OR_RETURN(const std::string output,
                   by_row ? ListContributions(flags) : ListImportances(flags));
  return flags.out.empty() ? Print(output) : WriteFile(flags.out, output);
}

absl::Status Report(const Flags& flags) {
  RETURN_IF_ERROR(CheckOut(flags));
  ASSIGN_OR_RETURN(const v1::Manifest manifest, ReadReviewedManifest(flags));
  std::vector<std::string> tables(flags.rows.size());
  std::ranges::transform(flags.rows, tables.begin(), FileName);
  RETURN_IF_ERROR(WriteFile(
      flags.out, RenderReport(manifest, FileName(flags.model), absl::StrJoin(tables, ", "))));
  Note(absl::StrCat("Saved ", flags.out, ". Open it in a browser."));
  return absl::OkStatus();
}

}  // namespace accrete::cli
