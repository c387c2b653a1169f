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
#include "table/read/csv.h"
#include "table/schema/columns.h"
#include "table/schema/labels.h"

namespace accrete::cli {

absl::Status Predict(const Flags& flags) {
  if (!flags.out.empty()) RETURN_IF_ERROR(CheckOutput(flags.out, {flags.model, flags.rows}));
  ASSIGN_OR_RETURN(const Model model, Model::Read(flags.model));
  ASSIGN_OR_RETURN(const TextTable text, ReadCsv(flags.rows));
  ASSIGN_OR_RETURN(const Table table,
                   At(flags.rows, ApplySchema(model.schema(), text, RowRange(0, text.rows()))));
  ASSIGN_OR_RETURN(const Matrix<double> predictions, model.Predict(table));
  const auto format = absl::EndsWithIgnoreCase(flags.out, ".jsonl") ? PredictionFormat::kJsonLines
                                                                    : PredictionFormat::kCsv;
  ASSIGN_OR_RETURN(const std::string output,
                   FormatPredictions(model.head(), predictions, text, flags.keep, format));
  return flags.out.empty() ? Print(output) : WriteFile(flags.out, output);
}

absl::Status Evaluate(const Flags& flags) {
  ASSIGN_OR_RETURN(const Model model, Model::Read(flags.model));
  ASSIGN_OR_RETURN(const TextTable text, ReadCsv(flags.rows));
  ASSIGN_OR_RETURN(const LabelledRows labelled, At(flags.rows, ReadLabels(text, model.head())));
  ASSIGN_OR_RETURN(const Table table,
                   At(flags.rows, ApplySchema(model.schema(), text, labelled.rows)));
  ASSIGN_OR_RETURN(const Matrix<double> logits, model.Logits(table));
  const v1::Evaluation evaluation = accrete::Evaluate(model.head(), logits, labelled.targets);
  for (const std::string& note : labelled.notes) Note(note);

  nlohmann::ordered_json json = {{"rows", table.rows}};
  std::vector<std::vector<std::string>> grid = {{"rows", absl::StrCat(table.rows)}};
  for (const v1::Score& score : evaluation.scores()) {
    json[score.metric()] = score.value();
    grid.push_back({score.metric(), absl::StrCat(score.value())});
  }
  return Print(flags.json ? json.dump() + "\n" : Tabulate(grid));
}

absl::Status Inspect(const Flags& flags) {
  ASSIGN_OR_RETURN(const ModelFile model, ReadModelFile(flags.model));
  const v1::Manifest& manifest = model.manifest;
  if (flags.json) return Print(ToJson(manifest) + "\n");
  std::string text =
      absl::StrCat("Trained on ", Count(manifest.training_rows(), "row"), " with the ",
                   DescribeHead(manifest.heads(0)), ".\n\nColumns:\n",
                   DescribeSchema(manifest.schema()), "\n", DescribeEnsemble(manifest));
  for (const v1::IterationReport& report : manifest.iterations())
    absl::StrAppend(&text, "\n", DescribeIteration(report));
  return Print(text);
}

}  // namespace accrete::cli
