#include "ensemble/mixing/ensembler.h"

#include <cmath>

#include "table/split/folds.h"

namespace accrete {

namespace {

constexpr int kParts = 5;

void TrainWeights(const MemberOutputs& members, std::span<const double> prices, double evenness,
                  Mixture& mixture) {
  const std::vector<int> parts = DrawParts(members.targets, kParts, /*seed=*/1);
  const SolvedWeights solved = SolveWeights(members, prices, evenness, parts);
  for (size_t row = 0; row < parts.size(); ++row) {
    members.CombineRow(solved.without_part[parts[row]], row, mixture.cross_fitted[row]);
  }
  mixture.weights = solved.weights;
}

}  // namespace

Mixture FitMixture(const v1::EnsemblerSpec& ensembler, const MemberOutputs& members,
                   std::span<const double> complexities) {
  const size_t count = members.logits.size();
  Mixture mixture{.weights = std::vector(count, 1 / static_cast<double>(count))};
  mixture.cross_fitted = members.Combine(mixture.weights);
  if (ensembler.has_mean()) return mixture;

  const auto& options = ensembler.complexity_regularized();
  std::vector<double> prices(count);
  for (size_t j = 0; j < count; ++j)
    prices[j] = options.lambda() * complexities[j] + options.beta();
  if (options.train_weights()) TrainWeights(members, prices, options.evenness(), mixture);
  for (size_t j = 0; j < count; ++j) mixture.penalty += prices[j] * std::abs(mixture.weights[j]);
  return mixture;
}

}  // namespace accrete
