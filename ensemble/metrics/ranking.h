#ifndef ACCRETE_ENSEMBLE_METRICS_RANKING_H_
#define ACCRETE_ENSEMBLE_METRICS_RANKING_H_

// Rows in the order of their chances to be of a class, and the metrics that read only that order.

#include <span>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// From the most likely to the least.
std::vector<Row> RankRows(const Matrix<double>& chances, int code);

struct Ranked {
  Row row = 0;
  bool has_class = false;
  bool ends_tie = false;  // No threshold parts equal chances, so they enter a curve together.
};

std::vector<Ranked> RankForClass(const v1::Head& head, const Matrix<double>& chances,
                                 const Targets& targets, int code);

// Whether ScoreRanking gives that metric.
bool HasCurve(v1::Metric::Name name);

// NaN if the rows leave it undefined. A weight may be 0.
double ScoreRanking(const v1::Metric& metric, std::span<const Ranked> ranking,
                    std::span<const double> weights);

// Four of five reach 0.8, however their weights round.
inline bool ReachesPrecision(double hits, double misses, double precision) {
  return hits >= precision * (hits + misses) * (1 - 1e-12);
}

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_METRICS_RANKING_H_
