#include "ensemble/mixing/held_out.h"

#include <algorithm>

#include "base/random.h"
#include "base/status.h"
#include "subnetworks/heads/head.h"

namespace accrete {

HeldOutRows::HeldOutRows(const Dataset& dataset)
    : width_(LogitWidth(dataset.head)), folds_(dataset.split.folds()) {
  const double share = static_cast<double>(kMostLogits) /
                       static_cast<double>(dataset.split.held_out_rows() * width_);
  Random random(0);
  std::vector<Row> sampled;
  for (int fold = 0; fold < dataset.split.folds(); ++fold) {
    const std::vector<Row> rows = dataset.folds.HeldOut(fold);
    folds_[fold].rows = rows.size();
    for (size_t place = 0; place < rows.size(); ++place) {
      if (random.Uniform() >= share) continue;
      folds_[fold].sampled.push_back(place);
      sampled.push_back(rows[place]);
    }
  }
  targets_ = dataset.targets.Select(sampled);
}

absl::StatusOr<Matrix<float>> HeldOutRows::Gather(std::span<const Blob> folds) const {
  Matrix<float> logits(targets_.size(), width_);
  size_t row = 0;
  for (size_t fold = 0; fold < folds_.size(); ++fold) {
    if (fold >= folds.size() || folds[fold].As<float>().size() != folds_[fold].rows * width_) {
      return BadInput("the held-out logits of fold ", fold, " do not match its rows");
    }
    for (const size_t place : folds_[fold].sampled) {
      std::ranges::copy(folds[fold].As<float>().subspan(place * width_, width_),
                        logits[row++].begin());
    }
  }
  return logits;
}

}  // namespace accrete
