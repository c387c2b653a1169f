// How a search mixes and commits its oldest open iteration.

#include <algorithm>
#include <utility>

#include "ensemble/model/model_file.h"
#include "ensemble/search/bounds.h"
#include "ensemble/search/search.h"
#include "ensemble/search/strategies.h"
#include "proto/spec/options.h"

namespace accrete {
namespace {

// The lowest objective wins, and the earliest of equals, which is the incumbent if there is one.
void MarkWinner(v1::IterationReport& report, bool has_incumbent, bool force_grow) {
  v1::CandidateReport* winner = nullptr;
  for (int i = has_incumbent && force_grow ? 1 : 0; i < report.candidates_size(); ++i) {
    v1::CandidateReport& candidate = *report.mutable_candidates(i);
    if (candidate.failure().empty() &&
        (winner == nullptr || candidate.objective() < winner->objective())) {
      winner = &candidate;
    }
  }
  if (winner == nullptr && has_incumbent) winner = report.mutable_candidates(0);
  for (v1::CandidateReport& candidate : *report.mutable_candidates())
    candidate.set_included(&candidate == winner);
}

}  // namespace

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
  Lineup lineup;
  *task.mutable_bounds() = bounds_;
  for (const Subnetwork& subnetwork : pool_.all()) {
    const v1::SubnetworkReport& report = subnetwork.report;
    if (!report.failure().empty() || subnetwork.iterations_ahead > 0) continue;
    v1::MixTask::Subnetwork& entry = *task.add_subnetworks();
    entry.set_name(report.name());
    entry.set_complexity(report.builder().complexity());
    entry.set_is_new(subnetwork.is_new);
    *entry.mutable_cost() = report.cost();
    entry.mutable_cost()->set_bytes(report.cost().bytes() + ManifestBytesPerMember(shape_.head));
    for (const auto& fold : subnetwork.folds) entry.add_logits(fold->logits());
    lineup.pool.push_back(report.name());
    if (subnetwork.is_new) lineup.newcomers.push_back({report.name(), report.builder().name()});
    if (const auto* member = FindMember(incumbent(), report.name())) {
      entry.set_weight(member->weight());
      lineup.incumbent.push_back(report.name());
    }
  }
  for (const v1::EnsemblerSpec& ensembler : spec_.ensemblers()) {
    for (int i = 0; i < spec_.strategies_size(); ++i) {
      for (const Group& group : FormGroups(spec_.strategies(i), lineup)) {
        v1::MixTask::Candidate& candidate = *task.add_candidates();
        candidate.set_name(Prefixed(reports_.size(), group.name + "_" + ChosenKind(ensembler)));
        *candidate.mutable_ensembler() = ensembler;
        candidate.set_prune(group.prune);
        for (const std::string& name : group.members) {
          candidate.add_members(
              static_cast<int>(std::ranges::find(lineup.pool, name) - lineup.pool.begin()));
        }
      }
    }
  }
  return task;
}

void Search::RecordMixing(const v1::MixTask& task, const v1::MixResult& result,
                          const std::string& failure) {
  if (Answers(task, result)) return Commit(result);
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
  if (incumbent() != nullptr) *report.add_candidates() = *incumbent();
  for (const v1::CandidateReport& candidate : mixed.candidates()) {
    v1::Cost& cost = *(*report.add_candidates() = candidate).mutable_cost();
    for (const auto& member : candidate.members())
      AddCost(pool_.Find(member.name())->report.cost(), cost);
  }
  MarkWinner(report, incumbent() != nullptr, spec_.force_grow());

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
  const bool keeps_reserves = std::ranges::count(spec_.strategies(), v1::JobSpec::POOL) > 0;
  pool_.Evict(incumbent(), keeps_reserves ? spec_.reserves() : 0);
}

}  // namespace accrete
