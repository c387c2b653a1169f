#include "client/tensorboard/summaries.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"

namespace accrete::tensorboard {
namespace {

constexpr const char* kIterationStep = "iteration_step/adanet/iteration_step";
constexpr const char* kEnsemble = "/adanet/adanet_weighted_ensemble";

void AddEvaluation(const v1::Evaluation& evaluation, Moment moment, Run& run) {
  run.AddScalar("loss", evaluation.loss(), moment);
  const auto& scores = evaluation.scores();
  const bool has_heads = !scores.empty() && scores.begin()->head() != scores.rbegin()->head();
  for (const v1::Score& score : scores) {
    run.AddScalar(Printable(has_heads ? score.metric() + "/" + score.head() : score.metric()),
                  score.value(), moment);
  }
}

// As code, or Markdown would take a name's underscores for emphasis.
void AddArchitecture(const v1::CandidateReport& candidate, Moment moment, Run& run) {
  std::string members;
  for (const v1::CandidateReport::Member& member : candidate.members())
    absl::StrAppend(&members, " ", PlainName(member.name()), " |");
  run.AddText("architecture/adanet/ensembles", absl::StrCat("`|", members, "`"), moment);
}

void AddWeights(const v1::CandidateReport& candidate, Moment moment, Run& run) {
  std::vector<double> norms;
  for (const v1::CandidateReport::Member& member : candidate.members())
    norms.push_back(std::abs(member.weight()));
  const double total = std::reduce(norms.begin(), norms.end());
  if (norms.empty() || !std::isfinite(total)) return;
  run.AddHistogram(absl::StrCat("mixture_weights", kEnsemble), norms, moment);
  for (size_t place = 0; place < norms.size(); ++place) {
    const std::string member = absl::StrCat(kEnsemble, "/subnetwork_", place);
    run.AddScalar("mixture_weight_norms" + member, norms[place], moment);
    run.AddScalar("mixture_weight_fractions" + member, total > 0 ? norms[place] / total : 0,
                  moment);
  }
}

double LossOf(const v1::CandidateReport& candidate) {
  return candidate.objective() - candidate.penalty();
}

absl::Status AddCandidate(const v1::CandidateReport& candidate, double training_steps,
                          Moment moment, LogFolder& folder) {
  ASSIGN_OR_RETURN(Run* const run, folder.RunAt({"ensemble", candidate.name()}));
  run->AddScalar("loss", LossOf(candidate), moment);
  run->AddScalar(kIterationStep, training_steps, moment);
  run->AddScalar(absl::StrCat("adanet_loss", kEnsemble), candidate.objective(), moment);
  run->AddScalar(absl::StrCat("complexity_regularization", kEnsemble), candidate.penalty(), moment);
  AddWeights(candidate, moment, *run);
  ASSIGN_OR_RETURN(Run* const eval, folder.RunAt({"ensemble", candidate.name(), "eval"}));
  AddEvaluation(candidate.evaluation(), moment, *eval);
  AddArchitecture(candidate, moment, *eval);
  return absl::OkStatus();
}

absl::Status AddWinner(const v1::CandidateReport& winner, int replay_index, Moment moment,
                       LogFolder& folder) {
  const auto iteration = static_cast<double>(moment.step);
  ASSIGN_OR_RETURN(Run* const root, folder.RunAt({}));
  root->AddScalar("loss", LossOf(winner), moment);
  root->AddScalar("iteration/adanet/iteration", iteration, moment);
  ASSIGN_OR_RETURN(Run* const eval, folder.RunAt({"eval"}));
  AddEvaluation(winner.evaluation(), moment, *eval);
  AddArchitecture(winner, moment, *eval);
  eval->AddScalar("iteration", iteration, moment);
  eval->AddScalar(absl::StrCat("best_ensemble_index_", moment.step), replay_index, moment);
  return absl::OkStatus();
}

}  // namespace

absl::Status AddCurves(const v1::Activity& activity, LogFolder& folder) {
  if (activity.checks().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(Run* const run, folder.RunAt({"subnetwork", activity.subnetwork()}));
  const std::string held_out_loss = absl::StrCat("held_out_loss/fold_", activity.fold());
  const std::string training_loss = absl::StrCat("training_loss/fold_", activity.fold());
  for (const v1::Activity::Check& check : activity.checks()) {
    const Moment moment{check.steps(), activity.given_at() + check.time()};
    run->AddScalar(held_out_loss, check.held_out_loss(), moment);
    if (check.has_training_loss()) run->AddScalar(training_loss, check.training_loss(), moment);
    // Every subnetwork has a first fold, even one that is dropped after it.
    if (activity.fold() != 0) continue;
    run->AddScalar("loss", check.held_out_loss(), moment);
    run->AddScalar(kIterationStep, static_cast<double>(check.steps()), moment);
  }
  return absl::OkStatus();
}

absl::Status AddIteration(const v1::IterationReport& report, LogFolder& folder) {
  const Moment moment{report.iteration(), UnixSeconds()};
  double training_steps = 0;
  for (const v1::SubnetworkReport& subnetwork : report.subnetworks()) {
    training_steps = std::max(training_steps, subnetwork.steps());
    if (!subnetwork.has_evaluation()) continue;
    ASSIGN_OR_RETURN(Run* const eval, folder.RunAt({"subnetwork", subnetwork.name(), "eval"}));
    AddEvaluation(subnetwork.evaluation(), moment, *eval);
  }
  for (const v1::CandidateReport& candidate : report.candidates()) {
    if (!candidate.has_evaluation()) continue;
    RETURN_IF_ERROR(AddCandidate(candidate, training_steps, moment, folder));
    if (candidate.included())
      RETURN_IF_ERROR(AddWinner(candidate, report.replay_index(), moment, folder));
  }
  return absl::OkStatus();
}

}  // namespace accrete::tensorboard
