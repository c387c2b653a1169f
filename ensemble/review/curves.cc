#include "ensemble/review/curves.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <span>
#include <vector>

#include "ensemble/metrics/ranking.h"
#include "ensemble/review/bins.h"
#include "subnetworks/heads/decision.h"

namespace accrete {
namespace {

constexpr size_t kMostShown = 30;
constexpr int kCalibrationBins = 10;

// In the head's order.
std::vector<int> CommonestClasses(const v1::Head& head) {
  std::vector<int> codes = ClassesByShare(head);
  codes.resize(std::min(codes.size(), kMostShown));
  std::ranges::sort(codes);
  return codes;
}

// Its points are evenly spaced along the ROC curve. It has none unless there are rows of both
// kinds.
v1::Curve TraceCurve(const v1::Head& head, const Matrix<double>& chances, const Targets& targets,
                     int code) {
  const double spacing = 2.0 / (head.kind() == v1::Head::BINARY ? 128 : 40);
  double events = 0;
  double others = 0;
  for (size_t row = 0; row < targets.size(); ++row)
    (HasClass(head, targets.of(row), code) ? events : others) += targets.weights[row];
  v1::Curve curve;
  if (events == 0 || others == 0) return curve;

  const std::vector<Ranked> ranking = RankForClass(head, chances, targets, code);
  double hits = 0;
  double misses = 0;
  double next_point = spacing;
  for (const Ranked& ranked : ranking) {
    (ranked.has_class ? hits : misses) += targets.weights[ranked.row];
    const double recall = hits / events;
    const double rate = misses / others;
    if (&ranked != &ranking.back() && (!ranked.ends_tie || recall + rate < next_point)) continue;
    next_point = recall + rate + spacing;
    curve.add_false_positive_rates(static_cast<float>(rate));
    curve.add_recalls(static_cast<float>(recall));
    curve.add_precisions(static_cast<float>(hits / (hits + misses)));
  }
  const auto score = [&](v1::Metric::Name name) {
    v1::Metric metric;
    metric.set_name(name);
    return static_cast<float>(ScoreRanking(metric, ranking, targets.weights));
  };
  curve.set_name(head.classes(code));
  curve.set_share(static_cast<float>(events));
  curve.set_auc(score(v1::Metric::AUC));
  curve.set_average_precision(score(v1::Metric::AVERAGE_PRECISION));
  return curve;
}

struct Claim {
  double key = 0;  // The probability.
  double weight = 0;
  bool came_true = false;
};

std::vector<Claim> ListClaims(const v1::Head& head, const Matrix<double>& chances,
                              const Targets& targets) {
  std::vector<Claim> claims;
  for (size_t row = 0; row < targets.size(); ++row) {
    const auto claim = [&](int code, double share) {
      claims.push_back({chances[row][code], share * targets.weights[row],
                        HasClass(head, targets.of(row), code)});
    };
    if (head.kind() == v1::Head::MULTILABEL) {
      for (int code = 0; code < head.classes_size(); ++code) claim(code, 1.0 / head.classes_size());
    } else {
      claim(head.kind() == v1::Head::BINARY ? 1 : Decide({}, chances[row]), 1);
    }
  }
  std::ranges::stable_sort(claims, {}, &Claim::key);
  return claims;
}

v1::Calibration Calibrate(std::vector<Claim> claims) {
  v1::Calibration calibration;
  for (const std::span<Claim> bin :
       SplitIntoBins(std::span(claims), kCalibrationBins, 1.0 / kCalibrationBins)) {
    double weight = 0;
    double predicted = 0;
    double observed = 0;
    for (const Claim& claim : bin) {
      weight += claim.weight;
      predicted += claim.weight * claim.key;
      observed += claim.came_true ? claim.weight : 0;
    }
    calibration.add_predicted(static_cast<float>(predicted / weight));
    calibration.add_observed(static_cast<float>(observed / weight));
    calibration.add_shares(static_cast<float>(weight));
  }
  return calibration;
}

v1::Confusion Confuse(const v1::Head& head, const Matrix<double>& chances, const Targets& targets,
                      std::span<const int> shown, double rows) {
  v1::Confusion confusion;
  confusion.set_has_others(std::ssize(shown) < head.classes_size());
  std::vector<size_t> places(head.classes_size(), shown.size());
  for (const int code : shown) {
    places[code] = confusion.classes_size();
    confusion.add_classes(head.classes(code));
  }
  const size_t size = shown.size() + (confusion.has_others() ? 1 : 0);
  Matrix<double> shares(size, size);
  for (size_t row = 0; row < targets.size(); ++row) {
    const auto actual = static_cast<size_t>(targets.labels[row]);
    shares[places[actual]][places[Decide(head.decision(), chances[row])]] += targets.weights[row];
  }
  for (const double share : shares.values()) confusion.add_counts(static_cast<float>(share * rows));
  return confusion;
}

}  // namespace

void ReviewClasses(const v1::Head& head, const Matrix<double>& chances, const Targets& targets,
                   v1::HeadReview& review) {
  const std::vector<int> shown = CommonestClasses(head);
  std::vector<v1::Curve> curves(shown.size());
  tbb::parallel_for(size_t{head.kind() == v1::Head::BINARY ? 1U : 0U}, shown.size(),
                    [&](size_t i) { curves[i] = TraceCurve(head, chances, targets, shown[i]); });
  for (v1::Curve& curve : curves) {
    if (!curve.recalls().empty()) *review.add_curves() = std::move(curve);
  }
  *review.mutable_calibration() = Calibrate(ListClaims(head, chances, targets));
  if (Decides(head))
    *review.mutable_confusion() =
        Confuse(head, chances, targets, shown, static_cast<double>(review.rows()));
}

}  // namespace accrete
