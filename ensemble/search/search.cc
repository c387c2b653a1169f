#include "ensemble/search/search.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "ensemble/model/model_file.h"
#include "ensemble/search/strategies.h"
#include "proto/spec/options.h"

namespace accrete {
namespace {

// The least fall of the objective, as a share of it, that renews the spec's patience.
constexpr double kLeastGain = 1e-3;

std::string Prefixed(size_t iteration, const std::string& name) {
  return absl::StrCat("t", iteration, "_", name);
}

void AddCost(const v1::Cost& cost, v1::Cost& total) {
  total.set_operations(total.operations() + cost.operations());
  total.set_bytes(total.bytes() + cost.bytes());
}

const v1::CandidateReport::Member* FindMember(const v1::CandidateReport* candidate,
                                              const std::string& name) {
  if (candidate == nullptr) return nullptr;
  const auto found =
      std::ranges::find(candidate->members(), name, &v1::CandidateReport::Member::name);
  return found == candidate->members().end() ? nullptr : &*found;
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

}  // namespace

void Search::Subnetwork::SummarizeFolds() {
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    if (folds[fold]) {
      AddCost(folds[fold]->cost(), *report.mutable_cost());
      report.set_best_at(report.best_at() +
                         folds[fold]->best_at() / static_cast<double>(folds.size()));
    } else if (report.failure().empty()) {
      report.set_failure(failures[fold].empty()
                             ? "the time ran out before all its folds were trained"
                             : failures[fold]);
    }
  }
}

Search::Search(v1::JobSpec spec, TableShape shape, std::string dataset)
    : spec_(std::move(spec)),
      shape_(std::move(shape)),

      dataset_(std::move(dataset)) {}

IterationPlan Search::BeginIteration(std::optional<TimeBudget> budget) {
  if (budget) budget->seconds_spent = seconds_spent_;
  const Proposal proposal =
      Propose(spec_.generator(), {shape_, spec_.seed(), reports_, incumbent(), budget});
  IterationPlan plan{.time_share = proposal.time_share};
  for (const v1::Builder& builder : proposal.builders) {
    Subnetwork& subnetwork = pool_.emplace_back();
    subnetwork.report.set_name(Prefixed(reports_.size(), builder.name()));
    *subnetwork.report.mutable_builder() = builder;
    subnetwork.folds.resize(shape_.folds());
    subnetwork.failures.resize(shape_.folds());
    seconds_spent_[subnetwork.report.name()] = 0;

    const uint64_t seed =
        DeriveSeed(DeriveSeed(spec_.seed(), subnetwork.report.name()), builder.seed());
    for (int fold = 0; fold < shape_.folds(); ++fold) {
      v1::Task task = NewTask();
      *task.mutable_train()->mutable_builder() = builder;
      task.mutable_train()->set_fold(fold);
      task.mutable_train()->set_seed(DeriveSeed(seed, fold));
      plan.tasks.push_back(std::move(task));
    }
    plan.estimated_seconds += shape_.folds() * EstimateSeconds(builder, shape_);
  }
  std::ranges::stable_sort(plan.tasks, {}, [&](const v1::Task& task) {
    return EstimateSeconds(task.train().builder(), shape_);
  });
  return plan;
}

std::optional<v1::Task> Search::BeginMixing() {
  bool any_complete = false;
  for (Subnetwork& subnetwork : pool_) {
    if (!subnetwork.is_new) continue;
    subnetwork.SummarizeFolds();
    any_complete |= subnetwork.report.failure().empty();
  }
  if (!any_complete) {
    Commit({});
    return std::nullopt;
  }
  v1::Task task = NewTask();
  *task.mutable_mix() = DescribeMixing();
  return task;
}

v1::MixTask Search::DescribeMixing() const {
  v1::MixTask task;
  Lineup lineup;
  for (const auto& [report, folds, failures, is_new] : pool_) {
    if (!report.failure().empty()) continue;
    v1::MixTask::Subnetwork& entry = *task.add_subnetworks();
    entry.set_name(report.name());
    entry.set_complexity(report.builder().complexity());
    entry.set_is_new(is_new);
    for (const std::optional<v1::TrainResult>& fold : folds) entry.add_logits(fold->logits());
    lineup.pool.push_back(report.name());
    if (is_new) lineup.newcomers.push_back({report.name(), report.builder().name()});
    if (FindMember(incumbent(), report.name()) != nullptr)
      lineup.incumbent.push_back(report.name());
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
  if (task.has_train()) {
    const std::string name = Prefixed(reports_.size(), task.train().builder().name());
    Subnetwork& subnetwork =
        *std::ranges::find(pool_, name, [](const Subnetwork& one) { return one.report.name(); });
    seconds_spent_[name] += seconds;
    if (result.has_train()) {
      subnetwork.folds[task.train().fold()] = result.train();
    } else {
      subnetwork.failures[task.train().fold()] = failure;
    }
  } else if (Answers(task.mix(), result.mix())) {
    Commit(result.mix());
  } else {
    for (Subnetwork& subnetwork : pool_) {
      if (subnetwork.is_new && subnetwork.report.failure().empty())
        subnetwork.report.set_failure(failure);
    }
    Commit({});
  }
}

bool Search::Answers(const v1::MixTask& task, const v1::MixResult& result) const {
  for (const v1::CandidateReport& candidate : result.candidates()) {
    for (const v1::CandidateReport::Member& member : candidate.members()) {
      const Subnetwork* subnetwork = Find(member.name());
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
      AddCost(Find(member.name())->report.cost(), cost);
  }
  MarkWinner(report, incumbent() != nullptr, spec_.force_grow());

  auto evaluation = mixed.evaluations().begin();
  for (Subnetwork& subnetwork : pool_) {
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
  Evict();
}

// Keeps the incumbent's members and, for the pool strategy, the best few of the rest.
void Search::Evict() {
  std::erase_if(pool_, [](const Subnetwork& one) { return !one.report.failure().empty(); });
  std::vector<std::pair<double, std::string>> losers;
  for (const Subnetwork& subnetwork : pool_) {
    if (FindMember(incumbent(), subnetwork.report.name()) != nullptr) continue;
    losers.emplace_back(subnetwork.report.evaluation().loss(), subnetwork.report.name());
  }
  std::ranges::sort(losers);
  const bool keeps_reserves = std::ranges::count(spec_.strategies(), v1::JobSpec::POOL) > 0;
  for (size_t rank = keeps_reserves ? spec_.reserves() : 0; rank < losers.size(); ++rank) {
    std::erase_if(pool_,
                  [&](const Subnetwork& one) { return one.report.name() == losers[rank].second; });
  }
}

std::optional<std::string> Search::ReasonToStop() const {
  if (reports_.empty()) return std::nullopt;
  if (incumbent() == nullptr) {
    const v1::SubnetworkReport& first = reports_.back().subnetworks(0);
    return absl::StrCat(
        "no model could be trained; ", first.name(), ": ",
        first.failure().empty() ? "its loss is not a finite number" : first.failure());
  }
  if (spec_.has_iterations()) {
    return std::ssize(reports_) >= spec_.iterations()
               ? std::optional("it reached the limit on iterations")
               : std::nullopt;
  }
  if (std::ssize(reports_) <= spec_.patience()) return std::nullopt;
  const double before = Winner(reports_[reports_.size() - 1 - spec_.patience()])->objective();
  if (incumbent()->objective() < before * (1 - kLeastGain)) return std::nullopt;
  return absl::StrCat("the last ", spec_.patience(), " iterations brought no gain");
}

const v1::CandidateReport* Search::incumbent() const {
  return reports_.empty() ? nullptr : Winner(reports_.back());
}

v1::Manifest Search::Manifest() const {
  v1::Manifest manifest;
  *manifest.mutable_schema() = shape_.schema;
  *manifest.add_heads() = shape_.head;
  for (const v1::CandidateReport::Member& chosen : incumbent()->members()) {
    v1::Manifest::Member& member = *manifest.add_members();
    member.set_name(chosen.name());
    v1::Manifest::Weight& weight = *member.add_weights();
    weight.set_head(shape_.head.name());
    weight.add_values(chosen.weight());
  }
  *manifest.mutable_split() = shape_.split;
  *manifest.mutable_spec() = spec_;
  manifest.mutable_iterations()->Assign(reports_.begin(), reports_.end());
  return manifest;
}

std::vector<std::string> Search::ModelBlobs() const {
  std::vector<std::string> hashes;
  if (incumbent() == nullptr) return hashes;
  for (const v1::CandidateReport::Member& member : incumbent()->members()) {
    for (const std::optional<v1::TrainResult>& fold : Find(member.name())->folds)
      hashes.push_back(fold->model());
  }
  return hashes;
}

std::set<std::string> Search::LiveBlobs() const {
  std::set<std::string> hashes = {dataset_};
  for (const Subnetwork& subnetwork : pool_) {
    for (const std::optional<v1::TrainResult>& fold : subnetwork.folds) {
      if (fold) hashes.insert({fold->model(), fold->logits()});
    }
  }
  return hashes;
}

v1::Task Search::NewTask() {
  v1::Task task;
  task.set_id(++tasks_made_);
  task.set_dataset(dataset_);

  return task;
}

const Search::Subnetwork* Search::Find(const std::string& name) const {
  const auto found =
      std::ranges::find_if(pool_, [&](const Subnetwork& one) { return one.report.name() == name; });
  return found == pool_.end() ? nullptr : &*found;
}

}  // namespace accrete
