#ifndef ACCRETE_ENSEMBLE_MIXING_OUTPUTS_H_
#define ACCRETE_ENSEMBLE_MIXING_OUTPUTS_H_

#include <functional>
#include <vector>

#include "base/matrix.h"
#include "table/heads.h"

namespace accrete {

// What one subnetwork gives for some rows.
struct Output {
  Matrix<float> logits;
  // Only if a candidate has matrix weights.
  Matrix<float> last_layers;
  std::vector<Slice> last_layer_of_head;
};

// Those of all of a mix task's subnetworks, for the same rows.
struct Outputs {
  Targets targets;
  std::vector<Output> subnetworks;
};

// All that mixing knows of the data.
struct MixInputs {
  v1::Head head;
  Outputs held_out;
  Outputs training;            // Only if the task asks for those rows.
  bool trains_on_all = false;  // There is no split, so no score is honest or needs to be.
  // If the task asks for dropout: the outputs for the rows of `mixing`, under this noise.
  std::function<Outputs(uint64_t noise)> drop_out;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_OUTPUTS_H_
