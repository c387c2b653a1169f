#ifndef ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/matrix.h"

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
    const Matrix<float>& held_out_features;
    std::span<const double> prior;  // The logits that boosting starts from.
  };

  static absl::StatusOr<Booster> Create(const Data& data, const Options& options);

  absl::Status AddRound();
  int rounds() const { return rounds_; }

  // XGBoost's own logits for the held-out rows, less the prior.
  absl::StatusOr<Matrix<float>> HeldOutLogits();

  // The trees of the first `rounds` rounds.
  absl::StatusOr<v1::Forest> ToForest(int rounds);

 private:
  using Handle = std::shared_ptr<void>;

  Booster() = default;
  absl::StatusOr<Handle> MakeMatrix(const Matrix<float>& features) const;

  std::vector<float> prior_;
  Handle training_;
  Handle held_out_;
  Handle booster_;
  int rounds_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_BOOSTER_H_
