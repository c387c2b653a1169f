#include "ensemble/generators/portfolio.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "ensemble/generators/family.h"
#include "ensemble/generators/sizing.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

using Portfolio = v1::GeneratorSpec::Portfolio;

// Shares of the job's time, on all its slots.
constexpr double kIterationShare = 0.1;
constexpr double kLargestBuilderShare = 0.45;
// Tasks may take this many times their forecast before they are cut short. They get less where a
// builder's folds do not fill the slots, as the others would stand idle meanwhile.
constexpr double kSlack = 1.7;
constexpr double kSlackAlone = 1.15;
constexpr int kMostBuildersPerSlot = 12;
// Linear models are so cheap and so alike that they would crowd the search, and fit its noise.
constexpr int kMostLinearBuilders = 2;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// Puts one iteration together. All times are seconds on one core.
class Planner {
 public:
  Planner(const v1::JobSpec& spec, const SearchHistory& history)
      : history_(history),
        races_(Allows(spec, Portfolio::RACING)),
        keeps_nets_linear_(!Allows(spec, v1::JobSpec::NETS)),
        forecast_(history),
        random_(DeriveSeed(DeriveSeed(history.seed, "portfolio"), history.iteration)),
        families_(SurveyFamilies(spec, history)),
        slots_(history.budget ? history.budget->slots : 2),
        // Without a limit, the search is planned as if it had a few minutes.
        total_(history.budget
                   ? slots_ * history.budget->seconds_total
                   : 10 + 2e-3 * history.shape.Useful().training_rows() * history.shape.folds()),
        left_(history.budget ? slots_ * history.budget->seconds_left : kUnbounded) {}

  Proposal Plan() && {
    for (const v1::Builder& builder : history_.unreported) {
      const double seconds = forecast_.AllFolds(builder).seconds;
      for (Family& family : families_) family.NoteTried(builder, seconds);
    }
    for (Family& family : families_) {
      while (const std::optional<Recipe> recipe = family.TakeOpener(Due()))
        Add(family, recipe->builder, recipe->time_share * std::min(total_, 2 * left_));
    }
    // An opening iteration is filled up only to keep the slots busy.
    const double wanted = history_.iteration > 1 ? kIterationShare * total_ : 0;
    std::vector<Family*> hungry(families_.size());
    std::iota(hungry.begin(), hungry.end(), families_.data());
    while (proposal_.entries.empty() || (HasRoom(wanted) && !hungry.empty())) {
      Family& family = *std::ranges::max(hungry, {}, &Family::Appetite);
      double room = std::min(kLargestBuilderShare * total_, left_ - planned_);
      if (planned_ > 0 && folds() < slots_) room = std::min(room, Target(wanted) - planned_);
      const auto affordable = [&](const v1::Builder& builder) {
        return forecast_.AllFolds(builder).seconds <= 2 * room;
      };
      Add(family, family.Next(proposal_.entries.size() + 1, affordable, random_), room);
      if (!HasEnoughLinear()) continue;
      std::erase_if(hungry, [](const Family* one) { return one->kind() == v1::Builder::kNet; });
    }
    proposal_.time_share =
        (folds() < slots_ && history_.incumbent != nullptr ? kSlackAlone : kSlack) *
        std::max(planned_, slots_ * longest_) / total_;
    // A very short iteration is mostly set-up, which no forecast is good for.
    proposal_.time_share = std::max(proposal_.time_share, 0.05);
    return std::move(proposal_);
  }

 private:
  int folds() const { return history_.shape.folds(); }

  // An early recipe waits for the second iteration unless it fills the slots.
  Recipe::Due Due() const {
    if (history_.iteration > 0) return Recipe::kSecond;
    return folds() < slots_ ? Recipe::kFirst : Recipe::kEarly;
  }

  double Target(double wanted) const {
    return std::min(left_, std::max(wanted, slots_ * longest_));
  }

  bool HasEnoughLinear() const {
    const auto is_net = [](const Proposal::Entry& entry) { return entry.builder.has_net(); };
    return keeps_nets_linear_ &&
           std::ranges::count_if(proposal_.entries, is_net) >= kMostLinearBuilders;
  }

  bool HasRoom(double wanted) const {
    const bool must_bring_a_model = history_.incumbent == nullptr && history_.unreported.empty();
    return planned_ < 0.8 * Target(wanted) && !must_bring_a_model &&
           std::ssize(proposal_.entries) < std::min(kMostBuildersPerSlot * slots_, 64);
  }

  void Add(Family& family, v1::Builder builder, double seconds) {
    const Estimate room = history_.RoomFor(builder, std::min(seconds, left_ / slots_ * folds()));
    if (builder.has_net() && keeps_nets_linear_) builder.mutable_net()->clear_periodic();
    builder = ShrinkToFit(std::move(builder), room, forecast_, history_.shape);
    const double expected = forecast_.AllFolds(builder).seconds;
    family.Charge(expected);
    planned_ += expected;
    longest_ = std::max(longest_, expected / folds());
    // Dropping the last builder would only leave its time to a smaller one.
    const bool races = races_ && left_ - planned_ > expected / 2;
    proposal_.entries.push_back({std::move(builder), races ? family.GiveUpLoss() : std::nullopt});
  }

  const SearchHistory& history_;
  const bool races_;
  const bool keeps_nets_linear_;
  const Forecast forecast_;
  Random random_;
  std::vector<Family> families_;
  const int slots_;
  const double total_;
  const double left_;

  Proposal proposal_;
  double planned_ = 0;
  double longest_ = 0;  // Of one task.
};

}  // namespace

Proposal ProposePortfolio(const v1::JobSpec& spec, const SearchHistory& history) {
  return Planner(spec, history).Plan();
}

}  // namespace accrete
