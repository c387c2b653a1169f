#ifndef ACCRETE_ENSEMBLE_GENERATORS_FORECAST_H_
#define ACCRETE_ENSEMBLE_GENERATORS_FORECAST_H_

#include <map>

#include "ensemble/generators/generator.h"

namespace accrete {

// Estimates that have learned from the reports: how long boosting runs on this table and, under a
// time limit, how fast each family is on these workers.
class Forecast {
 public:
  // The history's shape outlives the forecast.
  explicit Forecast(const SearchHistory& history);

  Estimate AllFolds(const v1::Builder& builder) const;

 private:
  const TableShape& shape_;
  double total_rate_ = kUsualTotalRate;
  // Measured seconds over estimated ones.
  double slowness_ = 1;
  std::map<v1::Builder::FamilyCase, double> family_slowness_;
};

// The seconds that a subnetwork took on all its folds: as measured, or without a limit as
// estimated.
double SecondsSpent(const SearchHistory& history, const v1::SubnetworkReport& report);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_FORECAST_H_
