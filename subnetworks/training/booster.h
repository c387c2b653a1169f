#ifndef ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/matrix.h"
#include "subnetworks/forest/forest.h"

namespace accrete {

// One XGBoost model in training, on one thread. Nothing else in accrete calls XGBoost.
class Booster {
 public:
  using Options = std::vector<std::pair<std::string, std::string>>;

  // Borrowed until Create returns. NaN features are gaps.
  struct Data {
    const Matrix<float>& features;
    std::span<const float> labels;
    std::span<const float> weights;
    const Matrix<float>& watched;   // The features of rows to predict. There may be none.
    std::span<const double> prior;  // The outputs that boosting starts from.
    int bins = 256;
  };

  static absl::StatusOr<Booster> Create(const Data& data, const Options& options);

  absl::Status AddRound();
  int rounds() const { return rounds_; }

  // XGBoost's own outputs for the watched rows, less the prior.
  absl::StatusOr<Matrix<float>> WatchedOutputs();

  // By feature, how much its splits have lowered the loss.
  absl::StatusOr<std::vector<double>> Gains();

  // The trees of the first `rounds` rounds.
  absl::StatusOr<Forest> ToForest(int rounds);

  // XGBoost's BoosterHandle.
  void* handle() const { return booster_.get(); }

 private:
  using Handle = std::shared_ptr<void>;

  Booster() = default;
  absl::Status SetPrior(const Handle& matrix, size_t rows) const;

  std::vector<float> prior_;
  size_t features_ = 0;
  Handle training_;
  Handle watched_;
  Handle booster_;
  int rounds_ = 0;
};

// `rows` rows of `columns` floats, `step` rows apart, in the form that XGBoost's C API takes.
std::string ArrayInterface(const float* values, size_t rows, size_t columns, size_t step = 1);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_
