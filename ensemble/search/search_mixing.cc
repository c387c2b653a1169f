// How a search mixes and commits its oldest open iteration.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"
#include "ensemble/model/model_file.h"
#include "ensemble/search/bounds.h"
#include "ensemble/search/search.h"
#include "ensemble/search/selection.h"
#include "proto/spec/resolve.h"

namespace accrete {

bool Search::IsReadyToMix() const {
  return CountOpenIterations() > 0 && std::ranges::all_of(pool_.all(), [](const Subnetwork& one) {
           return !one.IsDue() || one.HasWantedFolds();
         });
}

std::optional<v1::Task> Search::BeginMixing() {
  bool any_complete = false;
  for (Subnetwork& subnetwork : pool_.all()) {
    if (!subnetwork.IsDue()) continue;
    subnetwork.SummarizeFolds();
    any_complete |= subnetwork.report.failure().empty();
  }
  if (!any_complete) {
    Commit({});
    return std::nullopt;
  }
  v1::Task task = NewTask(++tasks_made_);
  *task.mutable_mix() = DescribeMixing();
  return task;
}

v1::MixTask Search::DescribeMixing() const {
  v1::MixTask task;
  Lineup lineup{.is_recipe = FollowsRecipe()};
  *task.mutable_bounds() = bounds_;
  DescribeOptions(task);
  const bool runs_models = task.with_last_layers() || task.drop_out() ||
                           UsesTrainingRows(task.mixing(), task.selection());
  for (const Subnetwork& subnetwork : pool_.all()) {
    const v1::SubnetworkReport& report = subnetwork.report;
    if (!report.failure().empty() || subnetwork.iterations_ahead > 0) continue;
    v1::MixTask::Subnetwork& entry = *task.add_subnetworks();
    entry.set_name(report.name());
    entry.set_complexity(report.builder().complexity());
    entry.set_is_new(subnetwork.is_new);
    *entry.mutable_cost() = report.cost();
    entry.mutable_cost()->set_bytes(report.cost().bytes() +
                                    ManifestBytesOf(report.builder(), shape_.head));
    for (const auto& fold : subnetwork.folds) {
      entry.add_logits(fold->logits());
      if (runs_models) entry.add_models(fold->model());
    }
    lineup.pool.push_back(report.name());
    if (subnetwork.is_new) lineup.newcomers.push_back({report.name(), report.builder().name()});
    if (const auto* member = FindMember(incumbent(), report.name())) {
      entry.set_weight(std::abs(member->weight()));
      lineup.incumbent.push_back(report.name());
    }
  }
  const std::optional<Group> replayed = ReplayedGroup(0);
  for (const auto& [group, ensembler] : ListCandidates(spec_, lineup)) {
    if (replayed && replayed->name != group.name) continue;
    v1::MixTask::Candidate& candidate = *task.add_candidates();
    candidate.set_name(Prefixed(reports_.size(), group.name));
    *candidate.mutable_ensembler() = *ensembler;
    candidate.set_prune(group.prune);
    for (const std::string& name : group.members) {
      candidate.add_members(
          static_cast<int>(std::ranges::find(lineup.pool, name) - lineup.pool.begin()));
    }
  }
  return task;
}

double Search::MostMixingSeconds() const {
  constexpr double kShareOfLimit = 0.05;
  return spec_.mixing().has_steps() ? kShareOfLimit * TimeLimit(spec_).value_or(0) : 0;
}

void Search::DescribeOptions(v1::MixTask& task) const {
  if (spec_.has_mixing()) *task.mutable_mixing() = spec_.mixing();
  if (spec_.has_selection()) *task.mutable_selection() = spec_.selection();
  if (SelectsByUserMetric(spec_)) task.clear_selection();
  task.set_with_last_layers(WeighsLastLayers(spec_));
  const auto starts_warm = [](const v1::EnsemblerSpec& ensembler) {
    return ensembler.complexity_regularized().warm_start();
  };
  task.set_has_warm_starts(std::ranges::any_of(spec_.ensemblers(), starts_warm));
  if (incumbent() != nullptr && (spec_.selection().has_moving_average() || task.has_warm_starts()))
    *task.mutable_incumbent() = *incumbent();
  if (!spec_.mixing().has_steps()) return;
  task.set_seconds(MostMixingSeconds());
  task.set_drop_out(spec_.replicate_ensemble_in_training());
  task.set_seed(DeriveSeed(DeriveSeed(spec_.seed(), "mixing"), reports_.size()));
}

void Search::RecordMixing(const v1::MixTask& task, const v1::MixResult& result,
                          const std::string& failure) {
  if (Answers(task, result)) {
    if (!spec_.user_metrics()) return Commit(result);
    unscored_ = result;
    return;
  }
  for (Subnetwork& subnetwork : pool_.all()) {
    if (subnetwork.IsDue() && subnetwork.report.failure().empty())
      subnetwork.report.set_failure(failure);
  }
  Commit({});
}

bool Search::Answers(const v1::MixTask& task, const v1::MixResult& result) const {
  for (const v1::CandidateReport& candidate : result.candidates()) {
    for (const v1::CandidateReport::Member& member : candidate.members()) {
      const Subnetwork* subnetwork = pool_.Find(member.name());
      if (subnetwork == nullptr || !subnetwork->report.failure().empty() ||
          subnetwork->iterations_ahead > 0)
        return false;
    }
  }
  return result.candidates_size() == task.candidates_size() &&
         result.evaluations_size() ==
             std::ranges::count(task.subnetworks(), true, &v1::MixTask::Subnetwork::is_new);
}

void Search::Commit(const v1::MixResult& mixed) {
  v1::IterationReport report;
  report.set_iteration(static_cast<int>(reports_.size()));
  if (incumbent() != nullptr) {
    v1::CandidateReport& old = *report.add_candidates() = *incumbent();
    if (mixed.has_incumbent_score()) old.set_score(mixed.incumbent_score());
  }
  for (const v1::CandidateReport& candidate : mixed.candidates()) {
    v1::Cost& cost = *(*report.add_candidates() = candidate).mutable_cost();
    for (const auto& member : candidate.members())
      AddCost(pool_.Find(member.name())->report.cost(), cost);
  }
  // A replay that keeps the incumbent has no other candidate.
  const Incumbent fate = spec_.force_grow() || FollowsRecipe() || ReplayedGroup(0)
                             ? Incumbent::kMustBeLeft
                             : Incumbent::kMayStay;
  MarkWinner(spec_, incumbent() == nullptr ? Incumbent::kNone : fate, reports_, report);
  report.set_replay_index(ReplayIndexOf(Winner(report)));

  auto evaluation = mixed.evaluations().begin();
  for (Subnetwork& subnetwork : pool_.all()) {
    if (subnetwork.iterations_ahead > 0) {
      --subnetwork.iterations_ahead;
      continue;
    }
    if (!std::exchange(subnetwork.is_new, false)) continue;
    if (subnetwork.report.failure().empty())
      *subnetwork.report.mutable_evaluation() = *evaluation++;
    if (const auto* member = FindMember(Winner(report), subnetwork.report.name())) {
      subnetwork.report.set_included(true);
      subnetwork.report.set_weight(member->weight());
    }
    *report.add_subnetworks() = subnetwork.report;
  }
  reports_.push_back(std::move(report));
  review_.reset();
  const bool keeps_reserves = std::ranges::count(spec_.strategies(), v1::JobSpec::POOL) > 0;
  pool_.Evict(incumbent(), keeps_reserves ? spec_.reserves() : 0);
}

}  // namespace accrete
