#include "ensemble/mixing/row_sample.h"

#include <algorithm>

#include "base/random.h"
#include "base/status.h"
#include "table/split/rare_events.h"

namespace accrete {
namespace {

double MostRowsFor(const v1::Head& head) {
  constexpr double kFewestRows = 32;
  // The logits of a tensor would leave the heads beside it few rows to be judged on.
  const double factor = !head.parts().empty() && HasPartWithoutLabels(head) ? 4 : 1;
  return std::max(factor * RowSample::kMostLogits / LogitWidth(head), kFewestRows);
}

}  // namespace

RowSample::RowSample(const Dataset& dataset, v1::MixingSpec::Rows kind, size_t most_rows)
    : width_(LogitWidth(dataset.head)) {
  const double most = std::min(MostRowsFor(dataset.head), static_cast<double>(most_rows));
  if (kind == v1::MixingSpec::TRAINING) {
    rows_ = SampleRows(
        dataset.split.folds() == 1 ? dataset.folds.Training(0) : RowRange(0, dataset.table.rows),
        static_cast<size_t>(most), /*seed=*/0);
  } else {
    folds_.resize(dataset.split.folds());
  }
  const double share = most / static_cast<double>(dataset.split.held_out_rows());
  const auto is_rare = [&](Row row) {
    return dataset.split.has_rare_events() &&
           dataset.targets.labels[row] != dataset.split.rare_events().common_class();
  };
  Random random(0);
  for (int fold = 0; fold < std::ssize(folds_); ++fold) {
    const std::vector<Row> rows = ScoredRows(dataset, fold);
    folds_[fold] = {rows.size(), rows_.size()};
    for (size_t place = 0; place < rows.size(); ++place) {
      if (random.Uniform() >= share && !is_rare(rows[place])) continue;
      folds_[fold].sampled.push_back(place);
      rows_.push_back(rows[place]);
    }
  }
  targets_ = folds_.empty() ? dataset.targets.Select(rows_) : ScoredTargets(dataset, rows_);
  // All rare events are kept, so each stands for fewer rows than the others do.
  for (size_t i = 0; i < rows_.size() && !folds_.empty(); ++i) {
    if (is_rare(rows_[i])) targets_.weights[i] *= std::min(share, 1.0);
  }
}

Slice RowSample::RunOf(int fold) const {
  if (folds_.empty()) return {0, rows_.size()};
  return {folds_[fold].first, folds_[fold].sampled.size()};
}

absl::StatusOr<Matrix<float>> RowSample::Gather(std::span<const Blob> folds) const {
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
