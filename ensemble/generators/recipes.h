#ifndef ACCRETE_ENSEMBLE_GENERATORS_RECIPES_H_
#define ACCRETE_ENSEMBLE_GENERATORS_RECIPES_H_

// The fixed builders that the default generator starts from, sized for the table.

#include <vector>

#include "accrete/v1/spec.pb.h"
#include "subnetworks/training/estimates.h"

namespace accrete {

struct Recipe {
  enum Due { kFirst, kEarly, kSecond, kWhenEarned };

  v1::Builder builder;
  // For the recipes that open every search: their iteration, and the most of the time they get.
  Due due = kWhenEarned;
  double time_share = 0;
};

// In the order in which to try them.
std::vector<Recipe> NetRecipes(const TableShape& shape);
std::vector<Recipe> BoostedTreesRecipes(const TableShape& shape);
std::vector<Recipe> ExtraTreesRecipes(const TableShape& shape);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_RECIPES_H_
