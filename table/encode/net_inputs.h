#ifndef ACCRETE_TABLE_ENCODE_NET_INPUTS_H_
#define ACCRETE_TABLE_ENCODE_NET_INPUTS_H_

#include <string>
#include <vector>

#include "table/encode/feature_store.h"
#include "table/encode/tensor_features.h"

namespace accrete {

struct NetInputOptions {
  int max_one_hot = 0;
  bool ranks = false;
  FeatureList more_numbers;
  bool raw = false;
  std::vector<std::string> columns;  // By default all.
  bool flags_monotone_gaps = false;
  ProcessorSpecs processors;
  std::vector<std::string> skipped_columns;
};

// Features that come in three runs and then tensors, for a net to treat differently.
struct NetInputs {
  struct Tensor {
    std::string column;
    v1::Grid grid;
    int first = 0;  // Among the values of the features.
    bool keeps_steps_apart = false;
  };

  FeatureList features;
  int numbers = 0;              // Numbers with more than two values.
  int flags = 0;                // Two-valued numbers, gap flags, one-hot categories and text.
  std::vector<int> code_sizes;  // For each embedded field. Code 0 is "rare or unseen".
  bool has_text = false;        // Which gives more values in one fold than in another.
  std::vector<Tensor> tensors;
};

// Only the labels of `training` are read.
NetInputs FitNetInputs(FeatureStore& store, Rows training, const NetInputOptions& options);

// Adds those to what FitNetInputs or OutlineNetInputs gave.
// InvalidArgument: a processor does not suit a column.
absl::Status AddTensorInputs(const v1::Schema& schema, const NetInputOptions& options,
                             NetInputs& inputs);

// For each monotone column, ramps over successive stretches of its values, which go its way. Any
// sum of them with weights from 0 up is monotone, and level beyond the training range.
FeatureList FitRamps(FeatureStore& store);

// What FitNetInputs will give, from the schema alone. There are no features, all values count as
// flags, and those of texts and codes are upper bounds.
NetInputs OutlineNetInputs(const v1::Schema& schema, const v1::Head& head,
                           const NetInputOptions& options);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_NET_INPUTS_H_
