#include "ensemble/search/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "ensemble/generators/forecast.h"
#include "ensemble/model/model_file.h"
#include "ensemble/search/bounds.h"
#include "ensemble/search/selection.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

// The least fall of the objective, as a share of it, that renews the spec's patience.
constexpr double kLeastGain = 1e-3;

// The cause, from an iteration without a winner.
std::string ExplainFailure(const v1::IterationReport& report) {
  if (!report.candidates().empty())
    return absl::StrCat(report.candidates(0).name(), ": ", report.candidates(0).failure());
  const auto tried =
      std::ranges::min_element(report.subnetworks(), {}, &v1::SubnetworkReport::skipped);
  return absl::StrCat(tried->name(), ": ", tried->failure());
}

}  // namespace

Search::Search(v1::JobSpec spec, TableShape shape, std::string dataset)
    : spec_(std::move(spec)),
      shape_(std::move(shape)),
      bounds_(MemberBounds(spec_, shape_)),
      dataset_(std::move(dataset)) {
  shape_.replicates = spec_.placement().has_replication();
}

void Search::Extend(v1::JobSpec spec) {
  spec_ = std::move(spec);
  patient_from_ = static_cast<int>(reports_.size());
  // The default bound on size grows with the time limit, and must go on admitting the incumbent.
  if (!spec_.has_max_size())
    bounds_.set_bytes(std::max(bounds_.bytes(), MemberBounds(spec_, shape_).bytes()));
}

int Search::CountOpenIterations() const {
  const std::vector<Subnetwork>& all = pool_.all();
  return all.empty() || !all.back().is_new ? 0 : all.back().iterations_ahead + 1;
}

bool Search::MayBeginIteration() const {
  const int open = CountOpenIterations();
  const int next = static_cast<int>(reports_.size()) + open;
  return open <= spec_.lookahead() && HasBuilderFor(spec_, next) &&
         (!spec_.has_iterations() || next < spec_.iterations());
}

double Search::CountSteps() const {
  double steps = 0;
  for (const v1::IterationReport& report : reports_) {
    double longest = 1;  // So that the budget ends even a job that trains nothing.
    for (const v1::SubnetworkReport& one : report.subnetworks())
      longest = std::max(longest, std::ceil(one.steps()));
    steps += longest;
  }
  return steps;
}

void Search::CapSteps(v1::Builder& builder) const {
  double most = spec_.has_max_iteration_steps() ? spec_.max_iteration_steps() : HUGE_VAL;
  if (spec_.has_max_steps()) most = std::min(most, std::max(spec_.max_steps() - CountSteps(), 1.0));
  if (!builder.has_predictions() &&
      most < (builder.has_max_steps() ? builder.max_steps() : HUGE_VAL))
    builder.set_max_steps(static_cast<int>(most));
}

SearchHistory Search::HistoryFor(int iteration, std::optional<TimeBudget> budget) const {
  if (budget) budget->seconds_spent = seconds_spent_;
  const auto seen = std::span(reports_).first(std::max(iteration - spec_.lookahead(), 0));
  SearchHistory history{
      shape_,  spec_.seed(), seen, seen.empty() ? nullptr : Winner(seen.back()), std::move(budget),
      bounds_, iteration};
  for (const v1::IterationReport& unseen : std::span(reports_).subspan(seen.size())) {
    for (const v1::SubnetworkReport& report : unseen.subnetworks())
      history.unreported.push_back(report.builder());
  }
  for (const Subnetwork& subnetwork : pool_.all()) {
    if (subnetwork.is_new) history.unreported.push_back(subnetwork.report.builder());
  }
  return history;
}

IterationPlan Search::BeginIteration(std::optional<TimeBudget> budget,
                                     const std::vector<v1::Builder>& given) {
  const int ahead = CountOpenIterations();
  const SearchHistory history =
      HistoryFor(static_cast<int>(reports_.size()) + ahead, std::move(budget));
  const Proposal proposal = Propose(spec_, history, given);
  const Forecast forecast(history);
  IterationPlan plan{.time_share = proposal.time_share};
  const size_t first = pool_.all().size();
  for (const auto& [builder, give_up_loss] : proposal.entries) {
    const std::string name = NameSubnetwork(history.iteration, builder.name());
    Subnetwork& subnetwork = pool_.all().emplace_back();
    subnetwork.report.set_name(name);
    subnetwork.iterations_ahead = ahead;
    CapSteps(*subnetwork.report.mutable_builder() = builder);
    subnetwork.seed = DeriveSeed(DeriveSeed(spec_.seed(), subnetwork.name()), builder.seed());
    subnetwork.give_up_loss = give_up_loss;
    subnetwork.folds.resize(shape_.folds());
    subnetwork.failures.resize(shape_.folds());
    seconds_spent_[subnetwork.name()] = 0;
  }
  SkipWhatTheReplayLeavesOut(ahead);

  for (Subnetwork& subnetwork : std::span(pool_.all()).subspan(first)) {
    if (subnetwork.report.skipped()) continue;
    const v1::Builder& builder = subnetwork.report.builder();
    const bool has_elders = NeedsElders(builder.net()) && incumbent() != nullptr;
    if (has_elders && shape_.IsRefitted()) subnetwork.elders = DescribeElders(0);
    const double seconds = forecast.AllFolds(builder).seconds / shape_.folds();
    for (int fold = 0; fold < shape_.folds(); ++fold) {
      plan.tasks.push_back({TrainingTask(++tasks_made_, subnetwork, fold), seconds});
      if (has_elders)
        *plan.tasks.back().task.mutable_train()->mutable_elders() = DescribeElders(fold);
    }
  }
  // Until there is a model the cheapest go first, to be sure of one. After that the folds that
  // decide a race do, and then the longest, so that all slots end together.
  std::ranges::stable_sort(plan.tasks, {}, [&](const PlannedTask& one) {
    if (incumbent() == nullptr && ahead == 0) return std::pair(false, one.seconds);
    return std::pair(one.task.train().fold() >= FirstFoldCount(shape_.folds()), -one.seconds);
  });
  return plan;
}

v1::Elders Search::DescribeElders(int fold) const {
  v1::Elders elders;
  *elders.mutable_ensemble() = *incumbent();
  elders.mutable_ensemble()->clear_without_part();
  for (const v1::CandidateReport::Member& member : incumbent()->members())
    elders.add_models(pool_.Find(member.name())->folds[fold]->model());
  elders.set_drop_out(spec_.replicate_ensemble_in_training());
  return elders;
}

void Search::AbandonOpenIterations() {
  std::erase_if(pool_.all(), [](const Subnetwork& one) { return one.is_new; });
}

void Search::Record(const v1::Task& task, const v1::TaskResult& result, double seconds) {
  const std::string failure =
      result.failure().empty() ? "the worker's answer did not fit the task" : result.failure();
  if (task.has_review()) {
    if (result.has_review()) review_ = result.review();
  } else if (task.train().has_refit()) {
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
  } else {
    RecordMixing(task.mix(), result.mix(), failure);
  }
}

bool Search::Wants(const v1::Task& task) const {
  return !task.has_train() ||
         std::cmp_less(task.train().fold(),
                       pool_.Find(task.train().subnetwork())->CountWantedFolds());
}

bool Search::WantsAllFolds(const std::string& subnetwork) const {
  return std::cmp_equal(pool_.Find(subnetwork)->CountWantedFolds(), shape_.folds());
}

bool Search::HasWholeSubnetwork() const {
  return std::ranges::any_of(pool_.all(), [](const Subnetwork& one) {
    return one.CountTrainedFolds() == std::ssize(one.folds);
  });
}

bool Search::HasNewFold() const {
  return std::ranges::any_of(
      pool_.all(), [](const Subnetwork& one) { return one.is_new && one.CountTrainedFolds() > 0; });
}

std::optional<double> Search::SecondsOfOtherFolds(const v1::TrainTask& task) const {
  const int trained = pool_.Find(task.subnetwork())->CountTrainedFolds();
  if (trained == 0) return std::nullopt;
  return seconds_spent_.at(task.subnetwork()) / trained;
}

std::optional<std::string> Search::ReasonToStop() const {
  if (reports_.empty()) return std::nullopt;
  // The portfolio's second iteration brings trees, which may fit bounds that nets do not.
  const bool may_recover =
      spec_.generator().has_portfolio() && reports_.size() == 1 && spec_.iterations() != 1;
  if (incumbent() == nullptr && !may_recover)
    return "no model could be trained; " + ExplainFailure(reports_.back());
  if (spec_.has_iterations() && std::ssize(reports_) >= spec_.iterations()) {
    return spec_.iterations() == RecipeIterations(spec_) ? "it has trained the recipe"
                                                         : "it reached the limit on iterations";
  }
  if (spec_.has_max_steps() && CountSteps() >= spec_.max_steps())
    return "it reached the limit on steps";
  if (!HasBuilderFor(spec_, static_cast<int>(reports_.size())))
    return absl::StrCat("the pool has no builder for iteration ", reports_.size());
  if (spec_.has_iterations() || std::ssize(reports_) < spec_.replay_size() || FollowsRecipe() ||
      std::ssize(reports_) - patient_from_ <= spec_.patience()) {
    return std::nullopt;
  }
  const v1::CandidateReport* before = Winner(reports_[reports_.size() - 1 - spec_.patience()]);
  if (before == nullptr) return std::nullopt;
  const double rank = RankOf(*before, spec_);
  if (RankOf(*incumbent(), spec_) < rank - kLeastGain * std::abs(rank)) return std::nullopt;
  return absl::StrCat("the last ", spec_.patience(), " iterations brought no gain");
}

const v1::CandidateReport* Search::incumbent() const {
  return reports_.empty() ? nullptr : Winner(reports_.back());
}

bool Search::FollowsRecipe() const { return std::ssize(reports_) < RecipeIterations(spec_); }

// Only a recipe has builders of the same name.
std::string Search::NameSubnetwork(int iteration, const std::string& builder) const {
  std::string name = Prefixed(iteration, builder);
  for (int copy = 2; pool_.Find(name) != nullptr; ++copy)
    name = absl::StrCat(Prefixed(iteration, builder), ".", copy);
  return name;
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
