#ifndef ACCRETE_ENSEMBLE_REVIEW_REVIEW_H_
#define ACCRETE_ENSEMBLE_REVIEW_REVIEW_H_

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "accrete/v1/review.pb.h"
#include "ensemble/model/model.h"

namespace accrete {

// Labelled rows, and models that have not seen them. All of it is borrowed.
struct Trial {
  // They have the same schema and heads.
  std::span<const Model> models;
  const Table& table;
  Rows rows;
  // For each of `rows`: the model that answers it, what it should predict and what it does.
  std::span<const int> model_of;
  const Targets& targets;
  const Matrix<double>& predictions;
  size_t represented_rows = 0;  // These are more if a common class is only sampled.
};

struct ReviewOptions {
  uint64_t seed = 0;
  // For importance and dependence, which take fewer rows to fit into it. Without a limit, the
  // review does not depend on the threads or their speed.
  double seconds = HUGE_VAL;
};

// docs/explain.md gives the methods.
v1::Review ReviewTrial(const Trial& trial, const ReviewOptions& options = {});

// With its scores. `table` has a row for each of the targets.
v1::Review ReviewRows(const Model& model, const Table& table, const Targets& targets);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_REVIEW_H_
