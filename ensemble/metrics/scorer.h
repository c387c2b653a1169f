#ifndef ACCRETE_ENSEMBLE_METRICS_SCORER_H_
#define ACCRETE_ENSEMBLE_METRICS_SCORER_H_

#include <span>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "ensemble/metrics/ranking.h"
#include "table/table.h"

namespace accrete {

// What a model says of some rows, for one head.
struct Answers {
  Answers Select(Rows rows) const;

  Matrix<double> predictions;
  std::vector<int> decisions;  // If the head decides on a class.
};

// By the head's link function and its decision.
Answers Answer(const v1::Head& head, const Matrix<double>& logits);

// One head's metrics for fixed answers, under any weights of the rows. What does not depend on the
// weights is done once, so a resample costs a few passes. Threads may share one.
class Scorer {
 public:
  // The metrics apply to the head. It, the answers and the targets outlive the scorer.
  Scorer(const v1::Head& head, const Answers& answers, const Targets& targets,
         std::vector<v1::Metric> metrics);

  // One for each metric, which is not finite if the rows leave it undefined. A weight may be 0.
  std::vector<double> Score(std::span<const double> weights) const;

 private:
  struct Tallies;

  // The first class that counts: of two, only the event does.
  int first_class() const { return head_.kind() == v1::Head::BINARY ? 1 : 0; }
  double TermOf(const v1::Metric& metric, size_t row) const;
  double LogLossOf(size_t row) const;
  double QuantileTermOf(v1::Metric::Name name, size_t row) const;
  bool Guesses(size_t row, int code) const;
  double FromTerms(size_t place, std::span<const double> weights) const;
  double FromCurves(const v1::Metric& metric, std::span<const double> weights) const;
  Tallies Tally(std::span<const double> weights) const;
  double FromTallies(v1::Metric::Name name, const Tallies& tallies) const;

  const v1::Head& head_;
  const Answers& answers_;
  const Targets& targets_;
  const std::vector<v1::Metric> metrics_;
  std::vector<std::vector<double>> terms_;     // By metric and row, for those that are means.
  std::vector<std::vector<Ranked>> rankings_;  // By class, if any metric has a curve.
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_SCORER_H_
