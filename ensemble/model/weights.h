#ifndef ACCRETE_ENSEMBLE_MODEL_WEIGHTS_H_
#define ACCRETE_ENSEMBLE_MODEL_WEIGHTS_H_

#include <span>

#include "accrete/v1/model.pb.h"
#include "accrete/v1/report.pb.h"
#include "table/heads.h"

// A member's mixture weights for one head: a scalar, a vector or a matrix.

namespace accrete {

// Adds what the member gives, `input`, under those weights to that head's logits.
inline void AddWeighted(std::span<const double> weights, bool is_matrix,
                        std::span<const float> input, std::span<double> logits) {
  if (is_matrix) {
    for (size_t i = 0; i < input.size(); ++i) {
      for (size_t k = 0; k < logits.size(); ++k)
        logits[k] += weights[i * logits.size() + k] * input[i];
    }
    return;
  }
  for (size_t k = 0; k < logits.size(); ++k) {
    // A member without weight counts for nothing, even if its logits are not finite.
    if (const double weight = weights[weights.size() == 1 ? 0 : k]; weight != 0)
      logits[k] += weight * input[k];
  }
}

// Gives a manifest the heads, and the members, weights, biases and decision of a winner.
void DescribeWinner(const v1::CandidateReport& winner, const v1::Head& head,
                    v1::Manifest& manifest);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_WEIGHTS_H_
