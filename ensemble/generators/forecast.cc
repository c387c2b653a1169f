#include "ensemble/generators/forecast.h"

#include <algorithm>

namespace accrete {
namespace {

// A ratio of sums in which later terms count for more.
class RunningRatio {
 public:
  void Add(double above, double below) {
    constexpr double kMemory = 0.7;
    above_ = kMemory * above_ + above;
    below_ = kMemory * below_ + below;
  }
  double Or(double fallback) const { return above_ > 0 && below_ > 0 ? above_ / below_ : fallback; }

 private:
  double above_ = 0;
  double below_ = 0;
};

double EstimateSpent(const TableShape& shape, const v1::SubnetworkReport& report) {
  return report.folds() *
         EstimateFold(report.builder(), shape, kUsualTotalRate, report.steps()).seconds;
}

}  // namespace

Forecast::Forecast(const SearchHistory& history) : shape_(history.shape) {
  RunningRatio rate;
  RunningRatio slowness;
  std::map<v1::Builder::FamilyCase, RunningRatio> families;
  for (const v1::IterationReport& iteration : history.reports) {
    for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
      if (report.folds() == 0) continue;
      const double spent = SecondsSpent(history, report);
      const double estimated = EstimateSpent(shape_, report);
      slowness.Add(spent, estimated);
      families[report.builder().family_case()].Add(spent, estimated);
      if (!report.builder().has_boosted_trees()) continue;
      const v1::BoostedTreesRecipe& trees = report.builder().boosted_trees();
      const double kept = report.steps() * report.best_at();
      const bool was_cut_short = report.steps() - kept < 0.5 * trees.patience();
      rate.Add(kept * trees.learning_rate() * (was_cut_short ? 1.5 : 1), 1);
    }
  }
  total_rate_ = rate.Or(kUsualTotalRate);
  slowness_ = slowness.Or(1);
  for (const auto& [family, ratio] : families) family_slowness_[family] = ratio.Or(1);
}

Estimate Forecast::AllFolds(const v1::Builder& builder) const {
  const auto own = family_slowness_.find(builder.family_case());
  const double slowness = own == family_slowness_.end() ? slowness_ : own->second;
  const auto [seconds, bytes, latency] = EstimateFold(builder, shape_, total_rate_);
  return {shape_.folds() * seconds * slowness, shape_.folds() * bytes, shape_.folds() * latency};
}

double SecondsSpent(const SearchHistory& history, const v1::SubnetworkReport& report) {
  return history.budget ? history.budget->seconds_spent.at(report.name())
                        : EstimateSpent(history.shape, report);
}

}  // namespace accrete
