#include "ensemble/generators/family.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "ensemble/generators/forecast.h"
#include "ensemble/generators/variations.h"
#include "proto/spec/resolve.h"
#include "table/fields.h"

namespace accrete {
namespace {

using Portfolio = v1::GeneratorSpec::Portfolio;

// A family without weight still gets a share of the effort, so that it can come back. It is larger
// while the family has untried recipes, and falls the further its best is behind.
constexpr double kLeastEffort = 0.07;
constexpr double kEffortToExplore = 0.25;
// Extra trees are cheap, and a second forest adds little to the first.
constexpr double kExtraTreesEffort = 0.25;

// They cannot keep to a constraint, so they need a column that has none.
bool SuitsExtraTrees(const TableShape& shape) {
  return IsPlain(shape.head) && shape.HasFlatColumns();
}

bool SuitsBoostedTrees(const TableShape& shape) {
  return !HasPartWithoutLabels(shape.head) &&
         (shape.HasFlatColumns() || !MonotoneFields(shape.schema).empty());
}

void DropDerivedFeatures(v1::Builder& builder) {
  if (builder.has_net()) return builder.mutable_net()->set_arithmetic(0);
  v1::TreeFeatures& features = builder.has_extra_trees()
                                   ? *builder.mutable_extra_trees()->mutable_features()
                                   : *builder.mutable_boosted_trees()->mutable_features();
  features.set_arithmetic(0);
  features.set_crosses(0);
}

}  // namespace

Family::Family(std::vector<Recipe> recipes, const SearchHistory& history, bool adapts)
    : history_(history),
      adapts_(adapts),
      kind_(recipes.front().builder.family_case()),
      recipes_(std::move(recipes)),
      untried_(recipes_) {
  for (const v1::IterationReport& iteration : history.reports) {
    for (const v1::SubnetworkReport& report : iteration.subnetworks()) Read(report);
  }
  if (history.incumbent == nullptr) return;
  for (const v1::CandidateReport::Member& member : history.incumbent->members()) {
    const double weight = std::abs(member.weight());
    total_weight_ += weight;
    const v1::SubnetworkReport& report = history.Find(member.name());
    if (report.builder().family_case() != kind_) continue;
    members_.emplace_back(&report, weight);
    weight_ += weight;
  }
}

void Family::Read(const v1::SubnetworkReport& report) {
  KeepBest(report, best_of_all_);
  if (report.builder().family_case() == kind_) KeepBest(report, best_);
  NoteTried(report.builder(), SecondsSpent(history_, report));
}

void Family::NoteTried(const v1::Builder& builder, double seconds) {
  if (builder.family_case() != kind_) return;
  std::erase_if(untried_, [&](const Recipe& one) { return one.builder.name() == builder.name(); });
  seconds_ += seconds;
  ++tried_;
}

std::optional<Recipe> Family::TakeOpener(Recipe::Due now) {
  if (untried_.empty() || untried_.front().due > now) return std::nullopt;
  const Recipe recipe = untried_.front();
  untried_.erase(untried_.begin());
  return recipe;
}

v1::Builder Family::Next(size_t number, const std::function<bool(const v1::Builder&)>& affordable,
                         Random& random) {
  constexpr int kDraws = 4;
  ++tried_;
  // A recipe that is cut to a fraction of itself does worse than one that is known to work.
  const auto recipe = std::ranges::find_if(untried_, [&](const Recipe& one) {
    return !adapts_ || best_ == nullptr || affordable(one.builder);
  });
  if (recipe != untried_.end()) {
    v1::Builder builder = recipe->builder;
    untried_.erase(recipe);
    return builder;
  }
  v1::Builder builder = DrawVariation(random);
  for (int draw = 1; draw < kDraws && !affordable(builder); ++draw) builder = DrawVariation(random);
  const char* stem = builder.has_boosted_trees()      ? "trees"
                     : builder.has_extra_trees()      ? "extra_trees"
                     : builder.net().hidden().empty() ? "linear"
                                                      : "net";
  builder.set_name(absl::StrCat(stem, "_", number));
  return builder;
}

v1::Builder Family::DrawVariation(Random& random) const {
  if (!adapts_ || best_ == nullptr) return recipes_[tried_ % recipes_.size()].builder;
  const v1::Builder& donor = recipes_[random.Below(recipes_.size())].builder;
  return Vary(DrawParent(random), donor, history_.shape, random);
}

// Mostly a member, drawn by weight; otherwise the subnetwork of least loss.
const v1::SubnetworkReport& Family::DrawParent(Random& random) const {
  double draw = random.Uniform(0, 1.5 * weight_);
  for (const auto& [report, weight] : members_) {
    draw -= weight;
    if (draw < 0) return *report;
  }
  return *best_;
}

double Family::Appetite() const {
  const double effort =
      (kind_ == v1::Builder::kExtraTrees ? kExtraTreesEffort : 1) / (1e-9 + seconds_);
  if (!adapts_) return effort;
  const double earned = total_weight_ > 0 ? weight_ / total_weight_ : 0;
  const double nearness = best_ == nullptr ? 0.5
                                           : (best_of_all_->evaluation().loss() + 1e-12) /
                                                 (best_->evaluation().loss() + 1e-12);
  return effort *
         (earned + (untried_.empty() ? kLeastEffort : kEffortToExplore) * nearness * nearness);
}

std::optional<double> Family::GiveUpLoss() const {
  // Another family may be well behind and still add much, as it errs elsewhere.
  constexpr double kHopeless = 2;
  if (best_of_all_ == nullptr) return std::nullopt;
  if (best_ == nullptr) {
    return kind_ == v1::Builder::kExtraTrees
               ? std::nullopt
               : std::optional(kHopeless * best_of_all_->first_folds_loss());
  }
  // The fewer rows those folds hold out, the more of a gap is chance.
  const double rows = static_cast<double>(history_.shape.split.held_out_rows()) / 4;
  const double margin = 1 + 0.04 + 4 / std::sqrt(rows);
  return margin * best_->first_folds_loss();
}

std::vector<Family> SurveyFamilies(const v1::JobSpec& spec, const SearchHistory& history) {
  TableShape shape = history.shape.Useful();
  shape.positive_label &= Allows(spec, Portfolio::LOG_LINK);
  std::vector<Family> families;
  for (const auto& [part, make] : {std::pair(Portfolio::NETS, &NetRecipes),
                                   {Portfolio::BOOSTED_TREES, &BoostedTreesRecipes},
                                   {Portfolio::EXTRA_TREES, &ExtraTreesRecipes}}) {
    if (!Allows(spec, part) || (part == Portfolio::EXTRA_TREES && !SuitsExtraTrees(shape)) ||
        (part == Portfolio::BOOSTED_TREES && !SuitsBoostedTrees(shape))) {
      continue;
    }
    std::vector<Recipe> recipes = make(shape);
    std::erase_if(recipes, [&](const Recipe& recipe) { return !Allows(spec, recipe.builder); });
    if (recipes.empty()) continue;
    for (Recipe& recipe : recipes) {
      if (!Allows(spec, Portfolio::DERIVED_FEATURES)) DropDerivedFeatures(recipe.builder);
      if (shape.split.has_rare_events())
        recipe.builder.set_max_rows(static_cast<int>(shape.training_rows()));
    }
    families.emplace_back(std::move(recipes), history, Allows(spec, Portfolio::ADAPTATION));
  }
  return families;
}

}  // namespace accrete
