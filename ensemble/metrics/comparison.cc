#include "ensemble/metrics/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "ensemble/metrics/bootstrap.h"
#include "proto/spec/metric.h"
#include "table/heads.h"
#include "table/schema/categories.h"

namespace accrete {
namespace {

Difference::Verdict Judge(const Difference& difference) {
  const bool is_higher = difference.low > 0;
  if ((!is_higher && !(difference.high < 0)) || difference.metric.name() == v1::Metric::COVERAGE)
    return Difference::kUnclear;
  return is_higher == HigherIsBetter(NameOf(difference.metric.name())) ? Difference::kBetter
                                                                       : Difference::kWorse;
}

}  // namespace

std::vector<Difference> Compare(const v1::Head& head, const Answers& own, const Answers& other,
                                const Targets& targets, const std::vector<v1::Metric>& metrics) {
  const Scorer first(head, own, targets, metrics);
  const Scorer second(head, other, targets, metrics);
  const auto draws =
      static_cast<int>(std::clamp<size_t>(30'000'000 / own.predictions.values().size(), 100, 1000));
  const Uncertainty uncertainty = Bootstrap(targets, draws, [&](std::span<const double> weights) {
    std::vector<double> gaps = first.Score(weights);
    std::ranges::transform(gaps, second.Score(weights), gaps.begin(), std::minus());
    return gaps;
  });
  const std::vector<double> owns = first.Score(targets.weights);
  const std::vector<double> others = second.Score(targets.weights);
  std::vector<Difference> differences;
  for (size_t i = 0; i < metrics.size(); ++i) {
    const double gap = owns[i] - others[i];
    if (!std::isfinite(gap)) continue;
    const double reach = Reach95(uncertainty.units) * uncertainty.standard_errors[i];
    differences.push_back({metrics[i], owns[i], others[i], gap - reach, gap + reach});
    differences.back().verdict = Judge(differences.back());
  }
  return differences;
}

absl::StatusOr<Answers> Translate(const Answers& answers, const v1::Head& from,
                                  const v1::Head& to) {
  if (LooseName(LabelColumnOf(from)) != LooseName(LabelColumnOf(to))) {
    return BadInput("it predicts ", Quote(LabelColumnOf(from)), " and not ",
                    Quote(LabelColumnOf(to)), "; compare models of the same label");
  }
  const absl::Status unlike =
      BadInput("its ", Quote(from.name()),
               " differs in kind, classes or quantiles; score the two one by one");
  if (Decides(from) != Decides(to) || from.classes_size() != to.classes_size() ||
      !std::ranges::equal(from.levels(), to.levels())) {
    return unlike;
  }
  if ((LacksLabels(from.kind()) || LacksLabels(to.kind())) &&
      (from.kind() != to.kind() ||
       !std::ranges::equal(from.tensor().shape(), to.tensor().shape()))) {
    return BadInput("its ", Quote(from.name()),
                    " differs in kind or shape; score the two one by one");
  }
  const CategoryIndex index(to.classes());
  std::vector<int> places;
  for (const std::string& name : from.classes()) {
    const double place = index.Find(name);
    if (std::isnan(place) || std::ranges::count(places, place) > 0) return unlike;
    places.push_back(static_cast<int>(place));
  }
  Answers translated = answers;
  for (size_t row = 0; row < answers.predictions.rows(); ++row) {
    for (size_t k = 0; k < places.size(); ++k)
      translated.predictions[row][places[k]] = answers.predictions[row][k];
  }
  for (int& decision : translated.decisions) decision = places[decision];
  return translated;
}

}  // namespace accrete
