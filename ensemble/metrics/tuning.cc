#include "ensemble/metrics/tuning.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "base/numbers.h"
#include "ensemble/metrics/scorer.h"
#include "subnetworks/heads/decision.h"
#include "table/heads.h"
#include "table/split/folds.h"

namespace accrete {
namespace {

using Metric = v1::Metric;

// The best threshold on few labels is mostly luck, while calibrated probabilities tell where it
// should lie. So a row counts as a blend of the two, in which labels have half the say once this
// many rows are outside the commonest class.
constexpr double kEventsForHalfTheSay = 1000;

// The weights of the events and of the other rows, at or above some threshold.
struct Counts {
  double hits = 0;
  double misses = 0;
};

// A curve's metric has no threshold of its own, and gets that of the curve's best point.
double MeritOf(const Metric& metric, Counts flagged, Counts all) {
  const auto [hits, misses] = flagged;
  switch (metric.name()) {
    case Metric::F1:
    case Metric::AVERAGE_PRECISION:
      return 2 * hits / (hits + misses + all.hits);
    case Metric::BALANCED_ACCURACY:
    case Metric::AUC:
      return hits / all.hits - misses / all.misses;
    case Metric::RECALL_AT_PRECISION:
      return ReachesPrecision(hits, misses, metric.level()) ? hits : -1;
    case Metric::LIFT:
      return -std::abs(hits + misses - metric.level() * (all.hits + all.misses));
    case Metric::COST:
      return hits * (metric.costs(2) - metric.costs(3)) -
             misses * (metric.costs(1) - metric.costs(0));
    default:
      return hits - misses;
  }
}

// Where theory puts it, if the probabilities are right. `merit` is the most that any reaches.
std::optional<double> IdealThreshold(const Metric& metric, double merit, Counts all) {
  switch (metric.name()) {
    case Metric::F1:
    case Metric::AVERAGE_PRECISION:
      return merit / 2;
    case Metric::BALANCED_ACCURACY:
    case Metric::AUC:
      return all.hits / (all.hits + all.misses);
    case Metric::RECALL_AT_PRECISION:
      return merit > 0 ? std::nullopt : std::optional(metric.level());
    case Metric::LIFT:
      return std::nullopt;
    case Metric::COST:
      return 1 / (1 + (metric.costs(2) - metric.costs(3)) / (metric.costs(1) - metric.costs(0)));
    default:
      return 0.5;
  }
}

// Near `wanted`, above `low` and at most `high`, in few digits so that people can quote it exactly.
double RoundThreshold(double wanted, double low, double high) {
  wanted = std::min(std::max(wanted, std::lerp(low, high, 0.1)), high);
  for (int digits = 2; digits < 17; ++digits) {
    double rounded = 0;
    if (absl::SimpleAtod(absl::StrFormat("%.*g", digits, wanted), &rounded) && rounded > low &&
        rounded <= high)
      return rounded;
  }
  return high;
}

class Tuner {
 public:
  Tuner(const v1::Head& head, const Matrix<double>& chances, const Targets& targets)
      : head_(head), metric_(head.metric()), chances_(chances), targets_(targets) {
    if (head.kind() == v1::Head::BINARY) ranking_ = RankRows(chances, 1);
    const auto commonest =
        std::ranges::max_element(head.class_shares()) - head.class_shares().begin();
    const auto events =
        static_cast<double>(std::ssize(targets.labels) -
                            std::ranges::count(targets.labels, static_cast<double>(commonest)));
    // A precision is a promise, which only labels can keep.
    trust_ = metric_.name() == Metric::RECALL_AT_PRECISION
                 ? 1
                 : events / (events + kEventsForHalfTheSay);
  }

  // Rows whose labels may not be read count by their probabilities alone.
  v1::Decision Tune(const std::vector<bool>& may_read) const {
    v1::Decision decision;
    if (head_.kind() == v1::Head::BINARY) {
      decision.set_threshold(FindThreshold(may_read));
    } else if (metric_.name() == Metric::F1) {
      decision = FindFactors(may_read);
    } else if (metric_.name() == Metric::BALANCED_ACCURACY) {
      for (const double share : head_.class_shares()) decision.add_factors(1 / share);
      decision.mutable_offsets()->Resize(head_.classes_size(), 0);
    } else {
      *decision.mutable_costs() = metric_.costs();
    }
    return decision;
  }

 private:
  // How much of a row's weight counts as being of the class.
  double WeightIn(Row row, int code, const std::vector<bool>& may_read) const {
    const double trust = may_read[row] ? trust_ : 0;
    return targets_.weights[row] *
           ((targets_.labels[row] == code ? trust : 0) + (1 - trust) * chances_[row][code]);
  }

  double FindThreshold(const std::vector<bool>& may_read) const {
    std::vector<Counts> flagged(ranking_.size() + 1);
    for (size_t i = 0; i < ranking_.size(); ++i) {
      flagged[i + 1] = {flagged[i].hits + WeightIn(ranking_[i], 1, may_read),
                        flagged[i].misses + WeightIn(ranking_[i], 0, may_read)};
    }
    // Of the row with so many above it, or else the ends of all chances.
    const auto chance = [&](size_t above) {
      return above < ranking_.size() ? chances_[ranking_[above]][1] : 0;
    };
    size_t best = 0;
    double most = MeritOf(metric_, {}, flagged.back());
    for (size_t count = 1; count < flagged.size(); ++count) {
      const double merit = MeritOf(metric_, flagged[count], flagged.back());
      if (!(merit > most) || chance(count) == chance(count - 1)) continue;
      best = count;
      most = merit;
    }
    const double low = chance(best);
    const double high = best == 0 ? 1 : chance(best - 1);
    return RoundThreshold(
        IdealThreshold(metric_, most, flagged.back()).value_or(std::midpoint(low, high)), low,
        high);
  }

  // The best rule for the mean F1 takes the class whose F1 stands to gain most, which is
  // (2 p - F1) / (actual + guessed). Those depend on the rule, so they are averaged over rounds.
  v1::Decision FindFactors(const std::vector<bool>& may_read) const {
    constexpr int kRounds = 6;
    const int classes = head_.classes_size();
    std::vector<double> actual(classes);
    for (Row row = 0; row < targets_.size(); ++row) {
      for (int k = 0; k < classes; ++k) actual[k] += WeightIn(row, k, may_read);
    }
    const double total = Sum(actual);
    std::vector<double> hits(classes);
    std::vector<double> sizes(classes);
    v1::Decision decision;
    for (int round = 1; round <= kRounds; ++round) {
      for (Row row = 0; row < targets_.size(); ++row) {
        const int guess = Decide(decision, chances_[row]);
        hits[guess] += WeightIn(row, guess, may_read);
        sizes[guess] += targets_.weights[row];
      }
      decision.Clear();
      for (int k = 0; k < classes; ++k) {
        sizes[k] += actual[k] + 1e-9 * total;
        const double share = sizes[k] / (round * total);
        decision.add_factors(2 / share);
        decision.add_offsets(-2 * hits[k] / sizes[k] / share);
      }
    }
    return decision;
  }

  const v1::Head& head_;
  const Metric& metric_;
  const Matrix<double>& chances_;
  const Targets& targets_;
  std::vector<Row> ranking_;
  double trust_ = 0;
};

}  // namespace

bool TunesDecision(const v1::Head& head) {
  return Decides(head) && head.has_metric() && !head.decision().is_fixed();
}

TunedDecision TuneDecision(const v1::Head& head, const Matrix<double>& chances,
                           const Targets& targets, std::span<const int> parts) {
  const Tuner tuner(head, chances, targets);
  std::vector<bool> may_read(targets.size(), true);
  TunedDecision tuned{tuner.Tune(may_read), std::vector<int>(targets.size())};
  for (int part = std::ranges::max(parts); part >= 0; --part) {
    for (size_t row = 0; row < parts.size(); ++row)
      may_read[row] = MayInform(targets, parts[row], part);
    const v1::Decision decision = tuner.Tune(may_read);
    for (size_t row = 0; row < parts.size(); ++row) {
      if (parts[row] == part) tuned.decisions[row] = Decide(decision, chances[row]);
    }
  }
  return tuned;
}

}  // namespace accrete
