#ifndef ACCRETE_TABLE_ENCODE_NET_INPUTS_H_
#define ACCRETE_TABLE_ENCODE_NET_INPUTS_H_

#include <vector>

#include "table/dataset.h"

namespace accrete {

// An encoder whose features come in three runs, for a net to treat differently.
struct NetInputs {
  v1::Encoder encoder;
  int numbers = 0;              // Scaled numbers with more than two values.
  int flags = 0;                // Two-valued numbers, gap flags and one-hot categories.
  std::vector<int> code_sizes;  // For each embedded column. Code 0 is "rare or unseen".
};

// Learns scales and vocabularies from the given rows. It reads no labels.
NetInputs FitNetInputs(const Dataset& dataset, Rows rows, int max_one_hot);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_NET_INPUTS_H_
