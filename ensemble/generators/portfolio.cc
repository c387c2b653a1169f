#include "ensemble/generators/portfolio.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "ensemble/generators/recipes.h"
#include "ensemble/generators/variations.h"

namespace accrete {
namespace {

constexpr double kFirstTimeShare = 0.15;
constexpr double kTimeShare = 0.3;
// A family without weight still gets this share of the effort, so that it can come back.
constexpr double kLeastEffort = 0.1;

// What the reports say about nets, or about trees.
struct Family {
  double Appetite() const { return (kLeastEffort + weight) / (1e-9 + seconds); }

  std::vector<v1::Builder> untried;
  std::vector<std::pair<const v1::SubnetworkReport*, double>> members;  // With their weights.
  const v1::SubnetworkReport* best = nullptr;
  double weight = 0;
  double seconds = 0;
};

double EstimateAllFolds(const v1::Builder& builder, const TableShape& shape) {
  return shape.folds() * EstimateSeconds(builder, shape);
}

Family Survey(const SearchHistory& history, std::vector<v1::Builder> recipes) {
  const v1::Builder::FamilyCase kind = recipes.front().family_case();
  Family family{.untried = std::move(recipes)};
  for (const v1::IterationReport& iteration : history.reports) {
    for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
      if (report.builder().family_case() != kind) continue;
      std::erase_if(family.untried, [&](const v1::Builder& recipe) {
        return recipe.name() == report.builder().name();
      });
      family.seconds += history.budget ? history.budget->seconds_spent.at(report.name())
                                       : EstimateAllFolds(report.builder(), history.shape);
      if (report.failure().empty() &&
          (family.best == nullptr ||
           report.evaluation().loss() < family.best->evaluation().loss())) {
        family.best = &report;
      }
    }
  }
  for (const v1::CandidateReport::Member& member : history.incumbent->members()) {
    const v1::SubnetworkReport& report = history.Find(member.name());
    if (report.builder().family_case() != kind) continue;
    family.members.emplace_back(&report, member.weight());
    family.weight += member.weight();
  }
  return family;
}

// Half the time the member of least loss; otherwise one drawn by weight.
const v1::SubnetworkReport& DrawParent(const Family& family, Random& random) {
  double draw = random.Uniform(0, 2 * family.weight);
  for (const auto& [report, weight] : family.members) {
    draw -= weight;
    if (draw < 0) return *report;
  }
  return *family.best;
}

// The first of a few variations that fits into `seconds`, or else the cheapest of them.
v1::Builder DrawVariation(const Family& family, const TableShape& shape, double seconds,
                          Random& random) {
  constexpr int kDraws = 8;
  v1::Builder cheapest = Vary(DrawParent(family, random), shape.rows(), random);
  for (int draw = 1; draw < kDraws && EstimateAllFolds(cheapest, shape) > seconds; ++draw) {
    v1::Builder other = Vary(DrawParent(family, random), shape.rows(), random);
    if (EstimateAllFolds(other, shape) < EstimateAllFolds(cheapest, shape))
      cheapest = std::move(other);
  }
  return cheapest;
}

Proposal ProposeFromReports(const SearchHistory& history) {
  const TableShape& shape = history.shape;
  std::array families = {
      Survey(history, {recipes::WideNet(shape)}),
      Survey(history, {recipes::ShallowTrees(shape), recipes::DeepTrees(shape)})};
  // Enough builders to give every slot two tasks, and how long they may take together.
  int count = 2;
  int slots = 1;
  double seconds = 4 * EstimateAllFolds(recipes::WideNet(shape), shape);
  if (const std::optional<TimeBudget>& budget = history.budget) {
    slots = budget->slots;
    count = std::clamp(2 * slots / shape.folds(), count, 64);
    seconds = slots * std::min(budget->seconds_left, kTimeShare * budget->seconds_total);
  }

  Random random(DeriveSeed(DeriveSeed(history.seed, "portfolio"), history.iteration()));
  Proposal proposal{.time_share = kTimeShare};
  // A builder that takes most of the time goes alone if it fills the slots, as company would cut
  // both short.
  const double enough = seconds / 3;
  while (std::ssize(proposal.builders) < count &&
         (seconds >= enough || std::ssize(proposal.builders) * shape.folds() < slots)) {
    Family& family = *std::ranges::max_element(families, {}, [](const Family& one) {
      return one.untried.empty() && one.best == nullptr ? 0 : one.Appetite();
    });
    v1::Builder builder = recipes::Linear(shape);
    if (!family.untried.empty()) {
      builder = family.untried.front();
      family.untried.erase(family.untried.begin());
    } else if (family.best != nullptr) {
      builder = DrawVariation(family, shape, seconds, random);
      const char* stem = !builder.has_net()               ? "trees"
                         : builder.net().hidden().empty() ? "linear"
                                                          : "net";
      builder.set_name(absl::StrCat(stem, "_", proposal.builders.size() + 1));
    } else if (!proposal.builders.empty()) {
      break;
    }
    family.seconds += EstimateAllFolds(builder, shape);
    seconds -= EstimateAllFolds(builder, shape);
    proposal.builders.push_back(std::move(builder));
  }
  return proposal;
}

}  // namespace

Proposal ProposePortfolio(const SearchHistory& history) {
  const TableShape& shape = history.shape;
  // The first iteration is cheap, so that there is a model to keep almost at once.
  if (history.incumbent == nullptr)
    return {{recipes::Linear(shape), recipes::Net(shape)}, kFirstTimeShare};
  if (history.iteration() == 1)
    return {{recipes::MediumTrees(shape), recipes::PeriodicNet(shape)}, kTimeShare};
  return ProposeFromReports(history);
}

}  // namespace accrete
