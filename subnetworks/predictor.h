#ifndef ACCRETE_SUBNETWORKS_PREDICTOR_H_
#define ACCRETE_SUBNETWORKS_PREDICTOR_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "subnetworks/fold_model.h"
#include "subnetworks/net/plan.h"
#include "table/encode/shared_features.h"

namespace accrete {

// Fold models that are ready to run. They share their features and, where their graphs are equal,
// their work memory. Once all are added, threads may share a predictor.
class Predictor {
 public:
  // A net's last layers are what its output layers read, if those are dense. Otherwise, and for
  // trees, they are the logits.
  enum class Output { kLogits, kLastLayers };

  // Its heads have passed CheckHeads.
  Predictor(const v1::Schema& schema, v1::Head head);

  // InvalidArgument: the model is damaged, or does not turn this schema into this head's logits.
  absl::Status Add(const Blob& packed, Output output = Output::kLogits);

  // What all the models need to know of some rows.
  struct Encoded {
    Matrix<float> values;
    size_t rows = 0;
  };
  Encoded Encode(const Table& table, Rows rows) const;

  // Models count from 0, in the order in which they were added. `noise` turns dropout on.
  Matrix<float> Run(size_t model, const Encoded& encoded, std::optional<uint64_t> noise = {}) const;
  // For each head, its part of a row of that.
  const std::vector<Slice>& SlicesOf(size_t model) const { return models_[model].slices; }

  const SharedFeatures& features() const { return features_; }
  // It has given up its features. These are their places among the shared ones.
  const FoldModel& ModelOf(size_t model) const { return models_[model].model; }
  const std::vector<int>& PlacesOf(size_t model) const { return models_[model].places; }

 private:
  class Plans;
  struct Loaded {
    FoldModel model;
    std::vector<int> places;       // Of its values among the shared ones.
    std::shared_ptr<Plans> plans;  // For a net.
    std::vector<Slice> slices;
  };

  absl::StatusOr<const Plan*> Compile(Loaded& loaded);
  absl::Status TurnToLastLayers(Loaded& loaded);

  v1::Head head_;
  SharedFeatures features_;
  std::map<std::pair<std::string, int>, std::shared_ptr<Plans>> plans_;  // By graph and features.
  std::vector<Loaded> models_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_PREDICTOR_H_
