#ifndef ACCRETE_TABLE_ENCODE_NET_INPUTS_H_
#define ACCRETE_TABLE_ENCODE_NET_INPUTS_H_

#include <cstdint>
#include <vector>

#include "base/matrix.h"
#include "table/dataset.h"

namespace accrete {

// An encoder whose features come in three runs, for a net to treat differently.
struct NetInputs {
  v1::Encoder encoder;
  int numbers = 0;              // Scaled numbers with more than two values.
  int flags = 0;                // Two-valued numbers, gap flags, one-hot categories and text.
  std::vector<int> code_sizes;  // For each embedded field. Code 0 is "rare or unseen".
  Matrix<float> training;       // The features of the training rows. See cross_fit.h.
};

// Learns scales and vocabularies from the given rows. Only their labels are read.
NetInputs FitNetInputs(const Dataset& dataset, Rows rows, int max_one_hot, uint64_t seed = 0);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_NET_INPUTS_H_
