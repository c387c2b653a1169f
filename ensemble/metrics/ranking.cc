#include "ensemble/metrics/ranking.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "table/heads.h"

namespace accrete {

std::vector<Row> RankRows(const Matrix<double>& chances, int code) {
  std::vector<std::pair<double, Row>> ranked(chances.rows());
  for (Row row = 0; row < ranked.size(); ++row)
    ranked[row] = {std::isnan(chances[row][code]) ? -1 : chances[row][code], row};
  std::ranges::sort(ranked, std::greater(), &std::pair<double, Row>::first);
  std::vector<Row> rows(ranked.size());
  std::ranges::transform(ranked, rows.begin(), &std::pair<double, Row>::second);
  return rows;
}

std::vector<Ranked> RankForClass(const v1::Head& head, const Matrix<double>& chances,
                                 const Targets& targets, int code) {
  const std::vector<Row> rows = RankRows(chances, code);
  std::vector<Ranked> ranking(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    ranking[i] = {rows[i], HasClass(head, targets.of(rows[i]), code),
                  i + 1 == rows.size() || chances[rows[i + 1]][code] != chances[rows[i]][code]};
  }
  return ranking;
}

bool HasCurve(v1::Metric::Name name) {
  return name == v1::Metric::AUC || name == v1::Metric::AVERAGE_PRECISION ||
         name == v1::Metric::RECALL_AT_PRECISION || name == v1::Metric::LIFT;
}

double ScoreRanking(const v1::Metric& metric, std::span<const Ranked> ranking,
                    std::span<const double> weights) {
  const v1::Metric::Name name = metric.name();
  const double level = metric.level();
  const double top =
      name == v1::Metric::LIFT ? level * std::reduce(weights.begin(), weights.end()) : 0;
  double hits = 0;  // The weights of the rows with and without the class so far.
  double misses = 0;
  double new_hits = 0;  // And of those in the present tie.
  double new_misses = 0;
  double sum = 0;
  for (const auto [row, has_class, ends_tie] : ranking) {
    (has_class ? new_hits : new_misses) += weights[row];
    if (!ends_tie || new_hits + new_misses == 0) continue;
    // A tie that the top share cuts through is in it in part.
    if (name == v1::Metric::LIFT)
      sum += new_hits * std::clamp((top - hits - misses) / (new_hits + new_misses), 0.0, 1.0);
    if (name == v1::Metric::AUC) sum += new_misses * (hits + new_hits / 2);
    hits += new_hits;
    misses += new_misses;
    if (name == v1::Metric::AVERAGE_PRECISION && new_hits > 0)
      sum += new_hits * hits / (hits + misses);
    if (name == v1::Metric::RECALL_AT_PRECISION && ReachesPrecision(hits, misses, level))
      sum = hits;
    new_hits = new_misses = 0;
  }
  if (name == v1::Metric::AUC) return sum / (hits * misses);
  return name == v1::Metric::LIFT ? sum / level / hits : sum / hits;
}

}  // namespace accrete
