#ifndef ACCRETE_TABLE_BAGGING_H_
#define ACCRETE_TABLE_BAGGING_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "table/dataset.h"

namespace accrete {

// What one fold of a builder trains on.
struct Bag {
  // If the builder has its own sample, columns or file. The job's rows keep their places in it.
  std::optional<Dataset> dataset;
  std::vector<Row> rows;
  std::optional<v1::Head> head;  // To train under, if the classes were sampled unevenly.
};

// Without a fold it is for a refit, on all rows. InvalidArgument: that leaves none.
absl::StatusOr<Bag> FillBag(const Dataset& dataset, const v1::Builder& builder,
                            std::optional<int> fold, uint64_t seed);

// A graph reads it in a `featurizer` layer, and a perceptron unless its `columns` leave out one of
// the featurizer's.
bool ReadsFeaturizer(const v1::Builder& builder, const v1::FeaturizerOutline& featurizer);

// Reserves all columns but the builder's own, if it names any.
v1::Schema SchemaFor(const v1::Builder& builder, v1::Schema schema);

}  // namespace accrete

#endif  // ACCRETE_TABLE_BAGGING_H_
