#ifndef ACCRETE_TABLE_ENCODE_CROSS_FIT_H_
#define ACCRETE_TABLE_ENCODE_CROSS_FIT_H_

// Features that are learned from labels would give a training row its own label back. So training
// rows get values that were fitted without them, while the encoder keeps those for new rows.

#include <cstdint>
#include <vector>

#include "base/matrix.h"
#include "table/dataset.h"

namespace accrete {

inline constexpr int kInnerParts = 5;

// What such features learn from: the training rows of one fold, and nothing else's labels.
struct CrossFitting {
  CrossFitting(const Dataset& source, Rows training, uint64_t seed);

  // For each row what there is to learn of each head, centred: the standardised label, or whether
  // it has each of the `most` commonest classes.
  Matrix<float> Quantities(int most) const;

  const Dataset& dataset;
  Rows rows;
  Targets targets;         // Of those rows.
  std::vector<int> parts;  // Likewise.
};

int QuantityCount(const v1::Head& head, int most);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_CROSS_FIT_H_
