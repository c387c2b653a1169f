#include "ensemble/mixing/ensembler.h"

#include <cmath>

namespace accrete {

Mixture FitMixture(const v1::EnsemblerSpec& ensembler, const MemberOutputs& members,
                   std::span<const double> complexities) {
  const size_t count = members.logits.size();
  Mixture mixture{.weights = std::vector(count, 1 / static_cast<double>(count))};
  if (ensembler.has_mean()) return mixture;

  const auto& options = ensembler.complexity_regularized();
  std::vector<double> prices(count);
  for (size_t j = 0; j < count; ++j)
    prices[j] = options.lambda() * complexities[j] + options.beta();
  if (options.train_weights()) mixture.weights = SolveWeights(members, prices, options.evenness());
  for (size_t j = 0; j < count; ++j) mixture.penalty += prices[j] * std::abs(mixture.weights[j]);
  return mixture;
}

}  // namespace accrete
