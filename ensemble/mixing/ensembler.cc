#include "ensemble/mixing/ensembler.h"

#include <cmath>

#include "table/split/folds.h"

namespace accrete {

namespace {

constexpr int kParts = 5;

void TrainWeights(const MemberOutputs& members, const WeightProblem& problem, Mixture& mixture) {
  const std::vector<int> parts = DrawParts(members.targets, kParts, /*seed=*/1);
  const SolvedWeights solved = SolveWeights(members, problem, parts);
  for (size_t row = 0; row < parts.size(); ++row) {
    members.CombineRow(solved.without_part[parts[row]], row, mixture.cross_fitted[row]);
  }
  mixture.weights = solved.weights;
}

}  // namespace

Mixture FitMixture(const v1::EnsemblerSpec& ensembler, const MemberOutputs& members,
                   std::span<const double> complexities, WeightProblem problem) {
  const size_t count = members.logits.size();
  Mixture mixture{.weights = std::vector(count, 1 / static_cast<double>(count))};
  mixture.cross_fitted = members.Combine(mixture.weights);
  if (ensembler.has_mean()) return mixture;

  const auto& options = ensembler.complexity_regularized();
  problem.evenness = options.evenness();
  for (const double complexity : complexities)
    problem.penalties.push_back(options.lambda() * complexity + options.beta());
  if (options.train_weights()) TrainWeights(members, problem, mixture);
  for (size_t j = 0; j < count; ++j)
    mixture.penalty += problem.penalties[j] * std::abs(mixture.weights[j]);
  return mixture;
}

}  // namespace accrete
