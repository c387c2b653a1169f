#include "ensemble/model/model.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <functional>

#include "base/status.h"
#include "subnetworks/heads/head.h"

namespace accrete {

Model::Model(const v1::Manifest& manifest)
    : schema_(manifest.schema()), head_(manifest.heads(0)), predictor_(schema_, head_) {}

absl::StatusOr<Model> Model::Load(const ModelFile& file) {
  Model model(file.manifest);
  const int folds = file.manifest.split().folds();
  for (int i = 0; i < std::ssize(file.folds); ++i) {
    const double weight = file.manifest.members(i / folds).weights(0).values(0) / folds;
    if (weight == 0) continue;
    if (const absl::Status added = model.predictor_.Add(file.folds[i]); !added.ok())
      return BadInput("the model file is damaged (", added.message(), "); get a fresh copy of it");
    model.weights_.push_back(weight);
  }
  return model;
}

absl::StatusOr<Model> Model::Read(const std::string& path) {
  ASSIGN_OR_RETURN(const ModelFile file, ReadModelFile(path));
  return At(path, Load(file));
}

Matrix<double> Model::Logits(const Table& table) const {
  // Enough rows to pay for bringing each member into cache.
  constexpr size_t kBlock = 1024;
  Matrix<double> logits(table.rows, LogitWidth(head_));
  tbb::parallel_for(size_t{0}, table.rows, kBlock, [&](size_t begin) {
    const Matrix<double> block =
        Logits(table, RowRange(begin, std::min(table.rows, begin + kBlock)));
    std::ranges::copy(block.values(), logits[begin].begin());
  });
  return logits;
}

// The members run in parallel too, so that a few rows use every core. They add up in a fixed order.
Matrix<double> Model::Logits(const Table& table, Rows rows) const {
  const Predictor::Encoded encoded = predictor_.Encode(table, rows);
  return tbb::parallel_deterministic_reduce(
      tbb::blocked_range<size_t>(0, weights_.size(), 2),
      Matrix<double>(rows.size(), LogitWidth(head_)),
      [&](const tbb::blocked_range<size_t>& models, Matrix<double> sum) {
        for (size_t model = models.begin(); model < models.end(); ++model) {
          std::ranges::transform(sum.values(), predictor_.Logits(model, encoded).values(),
                                 sum.values().begin(),
                                 [weight = weights_[model]](double total, float logit) {
                                   return total + weight * logit;
                                 });
        }
        return sum;
      },
      [](Matrix<double> sum, const Matrix<double>& more) {
        std::ranges::transform(sum.values(), more.values(), sum.values().begin(), std::plus());
        return sum;
      });
}

Matrix<double> Model::Predict(const Table& table) const {
  return PredictAll(*MakeHead(head_), Logits(table));
}

}  // namespace accrete
