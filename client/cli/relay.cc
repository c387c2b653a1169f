#include "client/cli/relay.h"

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/status.h"
#include "client/cli/describe.h"
#include "client/cli/terminal.h"
#include "ensemble/mixing/held_out.h"
#include "google/protobuf/util/json_util.h"
#include "proto/spec/parse.h"
#include "table/schema/columns.h"

namespace accrete::cli {
namespace {

bool HasHungUp() { return std::ferror(stdout) != 0 || !std::cin.good(); }

absl::Status HungUp() { return absl::AbortedError("Python has stopped answering"); }

// A client would take Print's own error for a lost connection, and try again.
absl::Status Write(absl::string_view bytes) {
  return Print(bytes).ok() ? absl::OkStatus() : HungUp();
}

absl::Status Send(absl::string_view event, const std::string& json) {
  return Write(absl::StrCat("{\"", event, "\":", json, "}\n"));
}

absl::Status Send(absl::string_view event, nlohmann::json details, const v1::Head& head,
                  const Matrix<double>& values) {
  details["classes"] = std::vector(head.classes().begin(), head.classes().end());
  details["shape"] = {values.rows(), values.columns()};
  RETURN_IF_ERROR(Send(event, details.dump()));
  return Write({reinterpret_cast<const char*>(values.values().data()),
                values.values().size() * sizeof(double)});
}

absl::StatusOr<std::string> ReceiveLine() {
  std::string line;
  if (std::getline(std::cin, line) && line.empty()) std::cin.setstate(std::ios::failbit);
  if (HasHungUp()) return HungUp();
  return line;
}

absl::Status AskForBuilders(v1::UserAnswer& answer) {
  RETURN_IF_ERROR(Send("builders", "{}"));
  ASSIGN_OR_RETURN(const std::string line, ReceiveLine());
  ASSIGN_OR_RETURN(const v1::JobSpec spec, At("the generator's builders", ParseSpec(line)));
  *answer.mutable_builders() = spec.recipe();
  return absl::OkStatus();
}

}  // namespace

// Options that are not set stay out, so that a generator can hand a builder back.
absl::Status SendReport(const v1::IterationReport& report) {
  return Send("report", ToJson(report, /*with_defaults=*/false));
}

absl::Status TrainForeignMembers(SearchRequest& request) {
  if (request.spec.foreign_members().empty()) return absl::OkStatus();
  Dataset& dataset = request.dataset;
  if (!IsPlain(dataset.head) && dataset.head.kind() != v1::Head::POISSON)
    return BadInput("a foreign member predicts one class or number; use such a task, or none");
  Matrix<double> folds(request.input_rows, 1);
  std::ranges::fill(folds.values(), Folds::kUnused);
  for (size_t row = 0; row < request.rows.size(); ++row)
    folds[request.rows[row]][0] = dataset.folds.of_row[row];
  for (const std::string& member : request.spec.foreign_members()) {
    RETURN_IF_ERROR(Send("train", {{"member", member}, {"on_all", dataset.folds.trains_on_all}},
                         dataset.head, folds));
    Matrix<double> predictions(request.input_rows, LogitWidth(dataset.head));
    std::cin.read(reinterpret_cast<char*>(predictions.values().data()),
                  std::ssize(predictions.values()) * std::streamsize{sizeof(double)});
    if (HasHungUp()) return HungUp();
    FillPredictions(dataset.schema, member,
                    Cut(predictions, request.rows, {0, predictions.columns()}), dataset.table);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<v1::JobStatus>> Relay::Follow() {
  absl::StatusOr<v1::JobStatus> last =
      client_.Wait(job_, [&](const v1::JobUpdate& update) { return Observe(update); });
  if (HasHungUp()) return std::nullopt;
  return last;
}

absl::Status Relay::Observe(const v1::JobUpdate& update) {
  if (update.has_report()) return SendReport(update.report());
  const v1::JobStatus& status = update.status();
  RETURN_IF_ERROR(Send("status", ToJson(status)));
  // Statuses queue up while the user's code runs.
  const std::pair<int, int> asked = {status.iterations(), status.question()};
  if (status.question() == v1::JobStatus::NONE || asked <= answered_) return absl::OkStatus();
  // The question may be gone, as after a cancel.
  if (absl::Status answered = Answer(status); !absl::IsFailedPrecondition(answered))
    RETURN_IF_ERROR(answered);
  answered_ = asked;
  return absl::OkStatus();
}

absl::Status Relay::Answer(const v1::JobStatus& status) {
  v1::UserAnswer answer;
  answer.set_id(job_);
  answer.set_iteration(status.iterations());
  answer.set_question(status.question());
  RETURN_IF_ERROR(status.question() == v1::JobStatus::BUILDERS ? AskForBuilders(answer)
                                                               : AskForScores(answer));
  return client_.Answer(answer);
}

absl::Status Relay::AskForScores(v1::UserAnswer& answer) {
  ASSIGN_OR_RETURN(const v1::Entries list, client_.GetEntries(job_));
  if (!dataset_) {
    ASSIGN_OR_RETURN(const Blob packed, client_.DownloadBlob(job_, list.dataset()));
    ASSIGN_OR_RETURN(dataset_, UnpackDataset(packed));
  }
  std::map<std::string, Blob> logits;
  for (const v1::Entries::Entry& entry : list.entries()) {
    for (const std::string& hash : entry.logits()) {
      if (!logits_.contains(hash)) {
        ASSIGN_OR_RETURN(const Blob fetched, client_.DownloadBlob(job_, hash));
        logits_[hash] = fetched;
      }
      logits[hash] = logits_[hash];
    }
  }
  logits_ = std::move(logits);
  for (const v1::Entries::Entry& entry : list.entries()) {
    ASSIGN_OR_RETURN(*answer.add_evaluations(), AskForScore(entry, *dataset_));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Evaluation> Relay::AskForScore(const v1::Entries::Entry& entry,
                                                  const Dataset& dataset) {
  const auto fetch = [&](const std::string& hash) { return logits_[hash]; };
  ASSIGN_OR_RETURN(const HeldOutPredictions held_out,
                   PredictHeldOut(entry.ensemble(), entry.logits(), dataset, fetch));
  const size_t labels = LabelWidth(dataset.head);
  Matrix<double> values(held_out.rows.size(), 2 + labels + held_out.predictions.columns());
  for (size_t i = 0; i < values.rows(); ++i) {
    const Row row = held_out.rows[i];
    values[i][0] = row;
    values[i][1] = dataset.targets.weights[row];
    const auto next = std::copy_n(&dataset.targets.labels[row * labels], labels, &values[i][2]);
    std::ranges::copy(held_out.predictions[i], next);
  }
  RETURN_IF_ERROR(Send(
      "score",
      {{"labels", labels}, {"column", LabelColumnOf(dataset.head)}, {"rows", dataset.table.rows}},
      dataset.head, values));
  ASSIGN_OR_RETURN(const std::string line, ReceiveLine());
  v1::Evaluation evaluation;
  if (google::protobuf::util::JsonStringToMessage(line, &evaluation).ok()) return evaluation;
  return BadInput("metric_fn must give a number for each name");
}

}  // namespace accrete::cli
