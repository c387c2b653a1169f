#include <string>
#include <vector>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/describe.h"
#include "client/cli/new_rows.h"
#include "client/cli/predictions.h"
#include "client/cli/terminal.h"
#include "ensemble/model/model.h"
#include "ensemble/onnx/export.h"

namespace accrete::cli {

absl::Status Predict(const Flags& flags) {
  std::vector<std::string> inputs = flags.rows;
  inputs.push_back(flags.model);
  if (!flags.out.empty()) RETURN_IF_ERROR(CheckOutput(flags.out, inputs));
  ASSIGN_OR_RETURN(const Model model, Model::Read(flags.model));
  ASSIGN_OR_RETURN(const v1::Head head, HeadUnder(model, flags.threshold));
  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags.rows, model.columns()));
  ASSIGN_OR_RETURN(const Table table, Convert(model, text, RowRange(0, text.rows())));
  ASSIGN_OR_RETURN(
      const std::string output,
      FormatPredictions(head, model.Predict(table), text, flags.keep, Sheet::FormatOf(flags.out)));
  return flags.out.empty() ? Print(output) : WriteFile(flags.out, output);
}

absl::Status Inspect(const Flags& flags) {
  ASSIGN_OR_RETURN(const ModelFile model, ReadModelFile(flags.model));
  const v1::Manifest& manifest = model.manifest;
  if (flags.json) return Print(ToJson(manifest) + "\n");
  ASSIGN_OR_RETURN(const std::vector<NetOutline> nets, At(flags.model, OutlineNets(model)));
  std::string text = absl::StrCat("Trained on ", Count(manifest.split().training_rows(), "row"),
                                  " with the ", DescribeHead(JoinHeads(manifest.heads())),
                                  ".\n\nColumns:\n", DescribeSchema(manifest.schema()), "\n",
                                  DescribeEnsemble(manifest), DescribeLayers(nets));
  for (const v1::IterationReport& report : manifest.iterations())
    absl::StrAppend(&text, "\n", DescribeIteration(report));
  return Print(text + DescribeReplay(manifest));
}

absl::Status Export(const Flags& flags) {
  RETURN_IF_ERROR(CheckOutput(flags.out, {flags.model}, "--onnx"));
  ASSIGN_OR_RETURN(const Model model, Model::Read(flags.model));
  ASSIGN_OR_RETURN(const OnnxFile file, At(flags.model, ExportOnnx(model)));
  NoteAll(file.notes);
  RETURN_IF_ERROR(WriteFile(flags.out, file.bytes));
  Note(absl::StrCat("Saved ", flags.out, "."));
  return absl::OkStatus();
}

}  // namespace accrete::cli
