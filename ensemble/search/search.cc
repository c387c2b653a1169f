#include "ensemble/search/search.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "ensemble/generators/forecast.h"
#include "ensemble/model/model_file.h"
#include "ensemble/search/bounds.h"
#include "ensemble/search/strategies.h"
#include "proto/spec/options.h"

namespace accrete {
namespace {

// The least fall of the objective, as a share of it, that renews the spec's patience.
constexpr double kLeastGain = 1e-3;

std::string Prefixed(size_t iteration, const std::string& name) {
  return absl::StrCat("t", iteration, "_", name);
}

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

// The cause, from an iteration without a winner.
std::string ExplainFailure(const v1::IterationReport& report) {
  if (!report.candidates().empty())
    return absl::StrCat(report.candidates(0).name(), ": ", report.candidates(0).failure());
  return absl::StrCat(report.subnetworks(0).name(), ": ", report.subnetworks(0).failure());
}

}  // namespace

Search::Search(v1::JobSpec spec, TableShape shape, std::string dataset)
    : spec_(std::move(spec)),
      shape_(std::move(shape)),
      bounds_(MemberBounds(spec_, shape_)),
      dataset_(std::move(dataset)) {}

void Search::Extend(v1::JobSpec spec) {
  spec_ = std::move(spec);
  patient_from_ = static_cast<int>(reports_.size());
  // The default bound on size grows with the time limit, and must go on admitting the incumbent.
  if (!spec_.has_max_size())
    bounds_.set_bytes(std::max(bounds_.bytes(), MemberBounds(spec_, shape_).bytes()));
}

IterationPlan Search::BeginIteration(std::optional<TimeBudget> budget) {
  if (budget) budget->seconds_spent = seconds_spent_;
  const SearchHistory history{shape_, spec_.seed(), reports_, incumbent(), budget, bounds_};
  const Proposal proposal = Propose(spec_.generator(), history);
  const Forecast forecast(history);
  IterationPlan plan{.time_share = proposal.time_share};
  for (const auto& [builder, give_up_loss] : proposal.entries) {
    Subnetwork& subnetwork = pool_.all().emplace_back();
    subnetwork.report.set_name(Prefixed(reports_.size(), builder.name()));
    *subnetwork.report.mutable_builder() = builder;
    subnetwork.seed = DeriveSeed(DeriveSeed(spec_.seed(), subnetwork.name()), builder.seed());
    subnetwork.give_up_loss = give_up_loss;
    subnetwork.folds.resize(shape_.folds());
    subnetwork.failures.resize(shape_.folds());
    seconds_spent_[subnetwork.name()] = 0;
    const double seconds = forecast.AllFolds(builder).seconds / shape_.folds();
    for (int fold = 0; fold < shape_.folds(); ++fold)
      plan.tasks.push_back({TrainingTask(++tasks_made_, subnetwork, fold), seconds});
  }
  // Until there is a model the cheapest go first, to be sure of one. After that the folds that
  // decide a race do, and then the longest, so that all slots end together.
  std::ranges::stable_sort(plan.tasks, {}, [&](const PlannedTask& one) {
    if (incumbent() == nullptr) return std::pair(false, one.seconds);
    return std::pair(one.task.train().fold() >= FirstFoldCount(shape_.folds()), -one.seconds);
  });
  return plan;
}

std::optional<v1::Task> Search::BeginMixing() {
  bool any_complete = false;
  for (Subnetwork& subnetwork : pool_.all()) {
    if (!subnetwork.is_new) continue;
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

std::vector<PlannedTask> Search::BeginRefit() {
  std::vector<PlannedTask> tasks = PlanRefit();
  tasks_made_ += tasks.size();
  return tasks;
}

std::vector<PlannedTask> Search::PlanRefit() const {
  if (incumbent() == nullptr || !shape_.IsRefitted()) return {};
  std::vector members(incumbent()->members().begin(), incumbent()->members().end());
  std::ranges::stable_sort(members, std::greater(), &v1::CandidateReport::Member::weight);
  // Text features are learned from labels, so all rows need their own.
  const double texts =
      shape_.tokens_per_row > 0 ? longest_shared_ * (1 + shape_.HeldOutRatio()) : 0;
  std::vector<PlannedTask> tasks;
  for (const v1::CandidateReport::Member& member : members) {
    if (member.weight() == 0) break;
    const Subnetwork& subnetwork = *pool_.Find(member.name());
    if (subnetwork.refit) continue;
    // Another sample of as many rows helps only if it has later ones.
    const v1::Builder& builder = subnetwork.report.builder();
    if (shape_.split.kind() == v1::Split::HOLD_OUT &&
        TrainingRows(builder, shape_) < shape_.training_rows())
      continue;
    v1::Task task = TrainingTask(tasks_made_ + tasks.size() + 1, subnetwork, 0);
    *task.mutable_train()->mutable_refit() = subnetwork.folds[0]->steps();
    // A step of a net costs what it did, while trees have more rows to visit.
    const double growth = builder.has_net() ? 1 : 1 + shape_.HeldOutRatio();
    const double steps = std::lerp(subnetwork.report.best_at(), 1.0, 0.2);
    tasks.push_back({std::move(task), texts + growth * steps * seconds_spent_.at(member.name())});
  }
  return tasks;
}

v1::MixTask Search::DescribeMixing() const {
  v1::MixTask task;
  Lineup lineup;
  *task.mutable_bounds() = bounds_;
  for (const Subnetwork& subnetwork : pool_.all()) {
    const v1::SubnetworkReport& report = subnetwork.report;
    if (!report.failure().empty()) continue;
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

void Search::Record(const v1::Task& task, const v1::TaskResult& result, double seconds) {
  const std::string failure =
      result.failure().empty() ? "the worker's answer did not fit the task" : result.failure();
  if (task.train().has_refit()) {
    if (result.has_train()) pool_.Find(task.train().subnetwork())->refit = result.train();
  } else if (task.has_train()) {
    Subnetwork& subnetwork = *pool_.Find(task.train().subnetwork());
    seconds_spent_[subnetwork.name()] += seconds;
    longest_shared_ = std::max(longest_shared_, result.train().shared_seconds());
    if (result.has_train()) {
      subnetwork.folds[task.train().fold()] = result.train();
    } else {
      subnetwork.failures[task.train().fold()] = failure;
    }
  } else if (Answers(task.mix(), result.mix())) {
    Commit(result.mix());
  } else {
    for (Subnetwork& subnetwork : pool_.all()) {
      if (subnetwork.is_new && subnetwork.report.failure().empty())
        subnetwork.report.set_failure(failure);
    }
    Commit({});
  }
}

bool Search::Wants(const v1::Task& task) const {
  return !task.has_train() ||
         std::cmp_less(task.train().fold(),
                       pool_.Find(task.train().subnetwork())->CountWantedFolds());
}

bool Search::HasWholeSubnetwork() const {
  return std::ranges::any_of(pool_.all(), [](const Subnetwork& one) {
    return std::ranges::all_of(one.folds, [](const auto& fold) { return fold.has_value(); });
  });
}

bool Search::Answers(const v1::MixTask& task, const v1::MixResult& result) const {
  for (const v1::CandidateReport& candidate : result.candidates()) {
    for (const v1::CandidateReport::Member& member : candidate.members()) {
      const Subnetwork* subnetwork = pool_.Find(member.name());
      if (subnetwork == nullptr || !subnetwork->report.failure().empty()) return false;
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

std::optional<std::string> Search::ReasonToStop() const {
  if (reports_.empty()) return std::nullopt;
  // The portfolio's second iteration brings trees, which may fit bounds that nets do not.
  const bool may_recover =
      spec_.generator().has_portfolio() && reports_.size() == 1 && spec_.iterations() != 1;
  if (incumbent() == nullptr && !may_recover)
    return "no model could be trained; " + ExplainFailure(reports_.back());
  if (spec_.has_iterations()) {
    return std::ssize(reports_) >= spec_.iterations()
               ? std::optional("it reached the limit on iterations")
               : std::nullopt;
  }
  if (std::ssize(reports_) - patient_from_ <= spec_.patience()) return std::nullopt;
  const v1::CandidateReport* before = Winner(reports_[reports_.size() - 1 - spec_.patience()]);
  if (before == nullptr || incumbent()->objective() < before->objective() * (1 - kLeastGain))
    return std::nullopt;
  return absl::StrCat("the last ", spec_.patience(), " iterations brought no gain");
}

const v1::CandidateReport* Search::incumbent() const {
  return reports_.empty() ? nullptr : Winner(reports_.back());
}

v1::Task Search::NewTask(uint64_t id) const {
  v1::Task task;
  task.set_id(id);
  task.set_dataset(dataset_);
  return task;
}

v1::Task Search::TrainingTask(uint64_t id, const Subnetwork& subnetwork, int fold) const {
  v1::Task task = NewTask(id);
  v1::TrainTask& train = *task.mutable_train();
  train.set_subnetwork(subnetwork.name());
  *train.mutable_builder() = subnetwork.report.builder();
  train.set_fold(fold);
  train.set_seed(DeriveSeed(subnetwork.seed, fold));
  return task;
}

}  // namespace accrete
