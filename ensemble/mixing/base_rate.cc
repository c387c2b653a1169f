#include "ensemble/mixing/base_rate.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "proto/spec/resolve.h"
#include "subnetworks/heads/head.h"
#include "table/split/folds.h"

namespace accrete {
namespace {

constexpr double kRareShare = 0.1;
// The bias is held to 0 as firmly as this many events would hold it, so a handful cannot move it.
constexpr double kEventsOfDoubt = 25;

void FitBias(const v1::Head& head, const Outputs& outputs, std::span<const int> parts,
             std::optional<int> unseen, Mixture& mixture) {
  constexpr int kNewtonSteps = 3;
  const Targets& targets = outputs.targets;
  double& bias = mixture.values().back() = 0;
  const Matrix<double> logits = mixture.Combine(outputs);
  const double prior = PriorLogits(head).front();
  for (int step = 0; step < kNewtonSteps; ++step) {
    double slope = kEventsOfDoubt * bias;
    double curvature = kEventsOfDoubt;
    for (size_t row = 0; row < targets.size(); ++row) {
      if (unseen && !MayInform(targets, parts[row], *unseen)) continue;
      const double chance = 1 / (1 + std::exp(-prior - bias - logits[row][0]));
      slope += targets.weights[row] * (chance - targets.labels[row]);
      curvature += targets.weights[row] * chance * (1 - chance);
    }
    bias -= std::clamp(slope / curvature, -1.0, 1.0);
  }
}

}  // namespace

bool MatchesBaseRate(const v1::EnsemblerSpec& ensembler, const v1::Head& head) {
  return SolvesExactly(ensembler) && head.kind() == v1::Head::BINARY &&
         std::ranges::min(head.class_shares()) < kRareShare;
}

void MatchBaseRate(const v1::Head& head, const Outputs& outputs, std::span<const int> parts,
                   FittedMixture& fitted) {
  FitBias(head, outputs, parts, std::nullopt, fitted.whole);
  for (int part = 0; part < std::ssize(fitted.without_part); ++part)
    FitBias(head, outputs, parts, part, fitted.without_part[part]);
}

}  // namespace accrete
