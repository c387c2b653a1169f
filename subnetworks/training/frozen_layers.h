#ifndef ACCRETE_SUBNETWORKS_TRAINING_FROZEN_LAYERS_H_
#define ACCRETE_SUBNETWORKS_TRAINING_FROZEN_LAYERS_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "subnetworks/net/plan.h"
#include "subnetworks/net/sound_net.h"
#include "table/encode/feature_list.h"

namespace accrete {

// An earlier subnetwork's model of the same fold.
struct Elder {
  std::string name;
  Blob model;  // Packed, and accepted by a Predictor.
};

// Copies layers of earlier nets into a new one, with all that they read, so that the new net stands
// alone whatever becomes of them. What several of them share is copied once.
class FrozenLayers {
 public:
  // With no nets to copy from.
  FrozenLayers() = default;
  // Copies keep their dropout only if they are to `drop_out`.
  static absl::StatusOr<FrozenLayers> Of(std::span<const Elder> elders, const v1::Schema& schema,
                                         bool drop_out);

  // It fits the schema.
  void AddFeaturizer(SoundNet featurizer, const v1::Schema& schema);
  bool has_featurizer() const { return featurizer_.has_value(); }
  // Those that it reads.
  const std::vector<std::string>& featurized_columns() const { return featurized_columns_; }
  // Its layers are frozen or not as they say. Gives the name of its output's copy.
  std::string CopyFeaturizer(v1::Graph& graph, FeatureList& features);

  // From each net that has a layer of that name. Gives the names of the copies.
  std::vector<std::string> Copy(const std::string& layer, v1::Graph& graph, FeatureList& features);
  // For the plan of that graph, once it is initialised.
  void PasteParameters(const v1::Graph& graph, Plan& plan) const;

 private:
  struct Source {
    static Source Of(std::string name, SoundNet sound);

    std::string name;
    Net net;
    std::vector<Slice> parameters;        // By layer.
    std::map<int, v1::Feature> features;  // By the place of their first value.
    bool is_featurizer = false;
  };

  std::string CopyLayer(const Source& source, const std::string& name, v1::Graph& graph,
                        FeatureList& features);

  std::vector<Source> sources_;
  std::optional<Source> featurizer_;
  std::vector<std::string> featurized_columns_;
  bool drop_out_ = false;
  std::map<std::string, std::span<const float>> copied_;  // By name, their parameters.
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_FROZEN_LAYERS_H_
