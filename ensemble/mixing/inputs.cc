#include "ensemble/mixing/inputs.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/random.h"
#include "base/status.h"
#include "ensemble/model/model.h"
#include "proto/spec/resolve.h"
#include "subnetworks/predictor.h"

namespace accrete {
namespace {

// Last layers are far wider than logits.
constexpr size_t kMostRowsForMatrices = 20'000;

// The subnetworks of a mix task, ready to run.
class FrozenModels {
 public:
  FrozenModels(const Dataset& dataset, bool has_last_layers)
      : dataset_(dataset), has_last_layers_(has_last_layers) {}

  absl::Status Add(const v1::MixTask::Subnetwork& subnetwork, const BlobFetcher& fetch) {
    if (subnetwork.models_size() != dataset_.split.folds() ||
        (has_last_layers_ && subnetwork.models_size() > 1)) {
      return BadInput("the models of ", subnetwork.name(), " do not match the folds");
    }
    Predictor& predictor = predictors_.emplace_back(dataset_.schema, dataset_.head);
    for (const std::string& hash : subnetwork.models()) {
      ASSIGN_OR_RETURN(const Blob model, fetch(hash));
      RETURN_IF_ERROR(predictor.Add(model));
      if (has_last_layers_) RETURN_IF_ERROR(predictor.Add(model, Predictor::Output::kLastLayers));
    }
    return absl::OkStatus();
  }

  Outputs Run(const RowSample& sample, std::optional<uint64_t> noise = {}) const {
    Outputs outputs{sample.targets(), std::vector<Output>(predictors_.size())};
    tbb::parallel_for(size_t{0}, predictors_.size(), [&](size_t place) {
      outputs.subnetworks[place] =
          Run(predictors_[place], sample, noise ? std::optional(DeriveSeed(*noise, place)) : noise);
    });
    return outputs;
  }

 private:
  Output Run(const Predictor& predictor, const RowSample& sample,
             std::optional<uint64_t> noise) const {
    const size_t rows = sample.rows().size();
    Output output{Matrix<float>(rows, LogitWidth(dataset_.head))};
    std::vector<float> models(rows);  // That answer for each row.
    const int folds = dataset_.split.folds();
    for (int fold = 0; fold < folds; ++fold) {
      const Slice run = sample.RunOf(fold);
      for (float& count : run.Of(std::span(models))) ++count;
      AddOutputs(predictor, fold, sample.rows(), run, noise, output.logits);
    }
    for (size_t row = 0; row < rows; ++row) {
      for (float& logit : output.logits[row]) logit /= models[row];
    }
    if (!has_last_layers_) return output;
    output.last_layer_of_head = predictor.SlicesOf(folds);
    const Slice last = output.last_layer_of_head.back();
    output.last_layers = Matrix<float>(rows, last.first + last.size);
    AddOutputs(predictor, folds, sample.rows(), {0, rows}, noise, output.last_layers);
    return output;
  }

  void AddOutputs(const Predictor& predictor, int model, Rows rows, Slice run,
                  std::optional<uint64_t> noise, Matrix<float>& sums) const {
    const size_t count = RowsAtOnce(predictor, sums.columns());
    for (size_t begin = run.first, end = run.first + run.size; begin < end; begin += count) {
      if (noise) noise = DeriveSeed(*noise, begin);
      const Matrix<float> block = predictor.Run(
          model,
          predictor.Encode(dataset_.table, rows.subspan(begin, std::min(count, end - begin))),
          noise);
      std::ranges::transform(block.values(), sums.values().subspan(begin * sums.columns()),
                             sums[begin].begin(), std::plus());
    }
  }

  const Dataset& dataset_;
  const bool has_last_layers_;
  std::vector<Predictor> predictors_;  // By subnetwork: its folds, and then any last layers.
};

absl::Status UseStoredLogits(const v1::MixTask& task, const RowSample& sample,
                             const BlobFetcher& fetch, Outputs& outputs) {
  outputs.targets = sample.targets();
  outputs.subnetworks.resize(task.subnetworks_size());
  for (int place = 0; place < task.subnetworks_size(); ++place) {
    std::vector<Blob> folds;
    for (const std::string& hash : task.subnetworks(place).logits()) {
      ASSIGN_OR_RETURN(folds.emplace_back(), fetch(hash));
    }
    ASSIGN_OR_RETURN(outputs.subnetworks[place].logits, sample.Gather(folds));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<MixInputs> GatherMixInputs(const v1::MixTask& task, const Dataset& dataset,
                                          const RowSample& held_out, const BlobFetcher& fetch) {
  MixInputs inputs{.head = dataset.head, .trains_on_all = dataset.folds.trains_on_all};
  if (task.subnetworks().empty() || task.subnetworks(0).models().empty()) {
    RETURN_IF_ERROR(UseStoredLogits(task, held_out, fetch, inputs.held_out));
    return inputs;
  }

  const auto models = std::make_shared<FrozenModels>(dataset, task.with_last_layers());
  for (const v1::MixTask::Subnetwork& subnetwork : task.subnetworks())
    RETURN_IF_ERROR(models->Add(subnetwork, fetch));
  const size_t most_rows = task.with_last_layers() ? kMostRowsForMatrices : SIZE_MAX;
  const RowSample scored(dataset, v1::MixingSpec::HELD_OUT, most_rows);
  if (task.with_last_layers()) inputs.held_out = models->Run(scored);
  // The stored ones are of states that each row's own label did not choose.
  RETURN_IF_ERROR(UseStoredLogits(task, scored, fetch, inputs.held_out));
  if (UsesTrainingRows(task.mixing(), task.selection()))
    inputs.training = models->Run(RowSample(dataset, v1::MixingSpec::TRAINING, most_rows));
  if (task.drop_out()) {
    inputs.drop_out = [models, sample = RowSample(dataset, task.mixing().rows(), most_rows)](
                          uint64_t noise) { return models->Run(sample, noise); };
  }
  return inputs;
}

}  // namespace accrete
