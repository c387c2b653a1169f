#ifndef ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/matrix.h"
#include "subnetworks/forest/forest.h"
#include "subnetworks/training/checkpoint.h"

namespace accrete {

// One XGBoost model in training, on one thread. Nothing else in accrete calls XGBoost.
//
// XGBoost cannot save its random state, so a long run is cut into stretches. Each is a fresh model
// that boosts from the outputs of those before, and between two of them all state is ours.
class Booster {
 public:
  using Options = std::vector<std::pair<std::string, std::string>>;

  // From the outputs for all training rows, row by row, to a gradient and a curvature for each.
  using Objective = std::function<void(std::span<const float> outputs, std::span<float> gradients,
                                       std::span<float> curvatures)>;

  // Borrowed until Create returns. NaN features are gaps.
  struct Data {
    const Matrix<float>& features;
    std::span<const float> labels;
    std::span<const float> weights;
    const Matrix<float>& watched;   // The features of rows to predict. There may be none.
    std::span<const double> prior;  // The outputs that boosting starts from.
    int bins = 256;
    Objective objective;  // Unless it is empty, it takes the place of XGBoost's own.
  };

  static absl::StatusOr<Booster> Create(const Data& data, const Options& options);

  absl::Status AddRound();
  int rounds() const { return rounds_; }

  // Takes the trees out of XGBoost. The next round begins a stretch with this seed.
  absl::Status EndStretch(uint32_t seed);
  bool is_between_stretches() const { return booster_ == nullptr; }
  // Only between stretches.
  void Carry(Checkpoint& checkpoint);

  // The next two, and `handle`, need a stretch in progress.

  // XGBoost's own outputs for the watched rows, less the prior.
  absl::StatusOr<Matrix<float>> WatchedOutputs();

  // By feature, how much its splits have lowered the loss.
  absl::StatusOr<std::vector<double>> Gains();

  // The trees of the first `rounds` rounds, of all stretches.
  absl::StatusOr<Forest> ToForest(int rounds);

  // XGBoost's BoosterHandle.
  void* handle() const { return booster_.get(); }

 private:
  using Handle = std::shared_ptr<void>;

  // A matrix, with the outputs that the stretch boosts from.
  struct Examples {
    Handle matrix;
    std::vector<float> margins;
  };

  Booster() = default;
  absl::Status BeginStretch();
  absl::StatusOr<std::span<const float>> Margins(const Examples& examples);
  // The first `rounds` rounds of this stretch, as saved models of a few rounds each.
  absl::StatusOr<std::vector<Blob>> SaveSlices(int rounds);

  Options options_;
  Objective objective_;
  std::vector<float> prior_;
  size_t features_ = 0;
  Examples training_;
  Examples watched_;
  Handle booster_;
  int rounds_ = 0;
  int earlier_rounds_ = 0;  // Those of ended stretches, which are in the slices.
  std::vector<Blob> slices_;
  uint32_t seed_ = 0;  // Of any stretch but the first, which has that of the options.
};

// `rows` rows of `columns` floats, `step` rows apart, in the form that XGBoost's C API takes.
std::string ArrayInterface(const float* values, size_t rows, size_t columns, size_t step = 1);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_
