// Times the flat forest against XGBoost's own predictor, on the same trees and on one thread.

#include <xgboost/c_api.h>

#include <cmath>
#include <cstdio>
#include <vector>

#include "base/clock.h"
#include "base/random.h"
#include "base/status.h"
#include "bench/support.h"
#include "subnetworks/training/booster.h"

namespace accrete {
namespace {

constexpr size_t kFeatures = 50;
constexpr int kTrees = 500;

Matrix<float> RandomRows(size_t rows, Random& random) {
  Matrix<float> features(rows, kFeatures);
  for (float& value : features.values()) value = static_cast<float>(random.Normal());
  return features;
}

absl::StatusOr<Booster> Train(int depth, Random& random) {
  const Matrix<float> features = RandomRows(20'000, random);
  std::vector<float> labels(features.rows());
  for (size_t row = 0; row < labels.size(); ++row) {
    for (size_t i = 0; i + 1 < kFeatures; i += 2)
      labels[row] += std::sin(features[row][i] * features[row][i + 1]) + features[row][i] / 4;
  }
  ASSIGN_OR_RETURN(
      Booster booster,
      Booster::Create({features, labels, std::vector(labels.size(), 1.0F), {}, std::vector{0.0}},
                      {{"max_depth", absl::StrCat(depth)},
                       {"eta", "0.05"},
                       {"base_score", "0"},
                       {"colsample_bytree", "0.3"}}));
  while (booster.rounds() < kTrees) RETURN_IF_ERROR(booster.AddRound());
  return booster;
}

// In place, which is XGBoost's fastest way for rows that it has not seen.
float PredictWithXgboost(const Booster& booster, const Matrix<float>& rows) {
  constexpr const char* kConfig = R"({"type": 1, "training": false, "iteration_begin": 0,
      "iteration_end": 0, "strict_shape": false, "missing": NaN, "cache_id": 0})";
  const std::string array = ArrayInterface(rows.values().data(), rows.rows(), rows.columns());
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* outputs = nullptr;
  const int failed = XGBoosterPredictFromDense(booster.handle(), array.c_str(), kConfig, nullptr,
                                               &shape, &dimensions, &outputs);
  return failed == 0 ? outputs[rows.rows() - 1] : std::nanf("");
}

absl::Status Compare(const Booster& booster, const Forest& forest, int depth, size_t count,
                     Random& random) {
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int turn = 0; turn < (count == 1 ? 1001 : 7); ++turn) {
    const Matrix<float> rows = RandomRows(count, random);
    const double start = SteadySeconds();
    const float flat = PredictForest(forest, rows, 1).values().back();
    const double middle = SteadySeconds();
    const float own = PredictWithXgboost(booster, rows);
    theirs.push_back(SteadySeconds() - middle);
    ours.push_back(middle - start);
    if (!(std::abs(flat - own) < 1e-3)) return absl::InternalError("the two predictions differ");
  }
  const double scale = 1e6 / static_cast<double>(count);
  std::printf("%5d %7zu %12.2f %12.2f %7.1f\n", depth, count, scale * Median(ours),
              scale * Median(theirs), Median(theirs) / Median(ours));
  return absl::OkStatus();
}

absl::Status Measure() {
  Random random(1);
  std::printf("%5s %7s %12s %12s %7s\n", "depth", "rows", "us per row", "XGBoost", "ratio");
  for (const int depth : {6, 10}) {
    ASSIGN_OR_RETURN(Booster booster, Train(depth, random));
    ASSIGN_OR_RETURN(const Forest forest, booster.ToForest(kTrees));
    for (const size_t count : {1, 10'000})
      RETURN_IF_ERROR(Compare(booster, forest, depth, count, random));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace accrete

int main() { return accrete::ExitStatus(accrete::Measure()); }
