#include "client/cli/python_commands.h"

#include <csignal>

#include "base/clock.h"
#include "base/status.h"
#include "client/cli/connect.h"
#include "client/cli/new_rows.h"
#include "client/cli/predictions.h"
#include "client/cli/relay.h"
#include "client/cli/terminal.h"
#include "table/schema/columns.h"
#include "table/schema/numbers.h"

namespace accrete::cli {
namespace {

absl::StatusOr<Matrix<double>> ReadPredictions(const TextTable& text, const std::string& member,
                                               int width) {
  Matrix<double> predictions(text.rows(), width);
  for (int k = 0; k < width; ++k) {
    ASSIGN_OR_RETURN(const size_t place, text.Find(absl::StrCat(member, "[", k, "]")));
    for (size_t row = 0; row < text.rows(); ++row)
      predictions[row][k] = ParsePlainNumber(text.columns[place][row]).value_or(kGap);
  }
  return predictions;
}

}  // namespace

absl::Status SubmitForPython(const Flags& flags) {
  const double start = SteadySeconds();
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(SearchRequest request,
                   ReadSearchRequest(flags.search, {.runs_user_code = true}));
  const double spent = SteadySeconds() - start;
  RETURN_IF_ERROR(TrainForeignMembers(request));
  ASSIGN_OR_RETURN(const std::string job, client.Submit(request.dataset, request.spec, {spent}));
  return Print(absl::StrCat(R"({"job":")", job, "\"}\n"));
}

absl::Status WatchForPython(const Flags& flags) {
  std::signal(SIGPIPE, SIG_IGN);
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  return Relay(client, flags.job).Follow().status();
}

absl::Status ReportForPython(const Flags& flags) {
  ASSIGN_OR_RETURN(const Client client, Connect(flags));
  ASSIGN_OR_RETURN(const std::vector<v1::IterationReport> reports, client.Reports(flags.job));
  for (const v1::IterationReport& report : reports) RETURN_IF_ERROR(SendReport(report));
  return absl::OkStatus();
}

absl::Status PredictForPython(const Flags& flags) {
  ASSIGN_OR_RETURN(const ModelFile file, ReadModelFile(flags.model));
  ASSIGN_OR_RETURN(const Model model, Model::LoadWithForeignMembers(file));
  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags.rows, model.columns()));
  ASSIGN_OR_RETURN(Table table, Convert(model, text, RowRange(0, text.rows())));
  for (const std::string& member : ForeignMembers(file.manifest)) {
    const absl::StatusOr<Matrix<double>> predictions =
        ReadPredictions(text, member, LogitWidth(model.head()));
    if (!predictions.ok()) return RefuseForeignMembers(file.manifest);
    FillPredictions(model.schema(), member, *predictions, table);
  }
  ASSIGN_OR_RETURN(
      const std::string output,
      FormatPredictions(model.head(), model.Predict(table), text, {}, Sheet::Format::kJsonLines));
  return Print(output);
}

}  // namespace accrete::cli
