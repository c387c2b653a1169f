#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/predictions.h"
#include "client/cli/terminal.h"
#include "ensemble/metrics/metrics.h"
#include "ensemble/model/model.h"
#include "table/read/read.h"
#include "table/schema/labels.h"

namespace accrete::cli {

namespace {

absl::StatusOr<TextTable> ReadRows(const Flags& flags, const Model& model) {
  const std::vector<std::string> names = model.columns();
  ASSIGN_OR_RETURN(TextTable text, ReadTable(flags.rows, names));
  RETURN_IF_ERROR(text.AddUnusedKeys(names));
  NoteAll(text.notes);
  return text;
}

absl::StatusOr<Table> Convert(const Model& model, const TextTable& text, Rows rows) {
  std::vector<std::string> notes;
  ASSIGN_OR_RETURN(Table table, model.Convert(text, rows, &notes));
  NoteAll(notes);
  return table;
}

}  // namespace

absl::Status Predict(const Flags& flags) {
  std::vector<std::string> inputs = flags.rows;
  inputs.push_back(flags.model);
  if (!flags.out.empty()) RETURN_IF_ERROR(CheckOutput(flags.out, inputs));
  ASSIGN_OR_RETURN(const Model model, Model::Read(flags.model));
  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags, model));
  ASSIGN_OR_RETURN(const Table table, Convert(model, text, RowRange(0, text.rows())));
  const Matrix<double> predictions = model.Predict(table);
  const auto format = absl::EndsWithIgnoreCase(flags.out, ".jsonl") ? PredictionFormat::kJsonLines
                                                                    : PredictionFormat::kCsv;
  ASSIGN_OR_RETURN(const std::string output,
                   FormatPredictions(model.head(), predictions, text, flags.keep, format));
  return flags.out.empty() ? Print(output) : WriteFile(flags.out, output);
}

absl::Status Evaluate(const Flags& flags) {
  ASSIGN_OR_RETURN(const Model model, Model::Read(flags.model));
  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags, model));
  ASSIGN_OR_RETURN(const LabelledRows labelled, ReadLabels(text, model.head()));
  ASSIGN_OR_RETURN(const Table table, Convert(model, text, labelled.rows));
  const Matrix<double> logits = model.Logits(table);
  const v1::Evaluation evaluation = accrete::Evaluate(model.head(), logits, labelled.targets);
  NoteAll(labelled.notes);

  nlohmann::ordered_json json = {{"rows", table.rows}};
  std::vector<std::vector<std::string>> grid = {{"rows", absl::StrCat(table.rows)}};
  const bool has_heads = !model.head().parts().empty();
  if (has_heads) json["loss"] = evaluation.loss();
  for (const v1::Score& score : evaluation.scores()) {
    nlohmann::ordered_json& own = has_heads ? json["heads"][score.head()] : json;
    own[score.metric()] = score.value();
    if (score.has_standard_error()) own["standard_error"] = score.standard_error();
    if (score.has_prior()) own["prior"][score.metric()] = score.prior();
    grid.push_back({DescribeMetric(score, has_heads), DescribeValue(score), DescribePrior(score)});
  }
  return Print(flags.json ? json.dump() + "\n" : Tabulate(grid));
}

absl::Status Inspect(const Flags& flags) {
  ASSIGN_OR_RETURN(const ModelFile model, ReadModelFile(flags.model));
  const v1::Manifest& manifest = model.manifest;
  if (flags.json) return Print(ToJson(manifest) + "\n");
  std::string text =
      absl::StrCat("Trained on ", Count(manifest.split().training_rows(), "row"), " with the ",
                   DescribeHead(JoinHeads(manifest.heads())), ".\n\nColumns:\n",
                   DescribeSchema(manifest.schema()), "\n", DescribeEnsemble(manifest));
  for (const v1::IterationReport& report : manifest.iterations())
    absl::StrAppend(&text, "\n", DescribeIteration(report));
  return Print(text + DescribeReplay(manifest));
}

}  // namespace accrete::cli
