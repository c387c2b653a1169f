#ifndef ACCRETE_ENSEMBLE_GENERATORS_FAMILY_H_
#define ACCRETE_ENSEMBLE_GENERATORS_FAMILY_H_

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/random.h"
#include "ensemble/generators/generator.h"
#include "ensemble/generators/recipes.h"

namespace accrete {

// What the reports say about nets, boosted trees or extra trees, and what to try next among them.
class Family {
 public:
  // `recipes` are of one family, and there is at least one. The history outlives this.
  Family(std::vector<Recipe> recipes, const SearchHistory& history, bool adapts);

  // A recipe that is due by `now` whatever the reports say, if one is left.
  std::optional<Recipe> TakeOpener(Recipe::Due now);
  // An untried recipe, or else a variation of a member with `number` in its name. Among either it
  // prefers one that is `affordable`.
  v1::Builder Next(size_t number, const std::function<bool(const v1::Builder&)>& affordable,
                   Random& random);

  // The family with the most has had the least time for its weight.
  double Appetite() const;
  void Charge(double seconds) { seconds_ += seconds; }
  v1::Builder::FamilyCase kind() const { return kind_; }
  // Counts an earlier proposal, if it is of this family.
  void NoteTried(const v1::Builder& builder, double seconds);

  // The loss on the first folds past which a newcomer is unlikely to add anything.
  std::optional<double> GiveUpLoss() const;

 private:
  void Read(const v1::SubnetworkReport& report);
  v1::Builder DrawVariation(Random& random) const;
  const v1::SubnetworkReport& DrawParent(Random& random) const;

  const SearchHistory& history_;
  bool adapts_;
  v1::Builder::FamilyCase kind_;
  std::vector<Recipe> recipes_;
  std::vector<Recipe> untried_;
  std::vector<std::pair<const v1::SubnetworkReport*, double>> members_;  // With their weights.
  const v1::SubnetworkReport* best_ = nullptr;
  const v1::SubnetworkReport* best_of_all_ = nullptr;
  size_t tried_ = 0;
  double weight_ = 0;
  double total_weight_ = 0;
  double seconds_ = 0;
};

// Those that the spec leaves in the search, and that serve the table.
std::vector<Family> SurveyFamilies(const v1::JobSpec& spec, const SearchHistory& history);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_FAMILY_H_
