#ifndef ACCRETE_ENSEMBLE_EXPLAIN_SPLIT_LOGITS_H_
#define ACCRETE_ENSEMBLE_EXPLAIN_SPLIT_LOGITS_H_

#include "absl/status/statusor.h"
#include "ensemble/explain/shares.h"
#include "ensemble/model/model.h"

namespace accrete {

// Splits a linear function of each row's logits among the model's columns(), by Shapley values.
// `directions` has that function's coefficients for each row, and `table` is `text` as the model
// converts it. A row's shares do not depend on the other rows, or on the threads.
//
// Shapley values add up, so each member is split on its own: by TreeShap where that applies, by
// Walks elsewhere, and an earlier model in turn by this function.
absl::StatusOr<Shares> SplitLogits(const Model& model, const TextTable& text, const Table& table,
                                   const Matrix<double>& directions);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_EXPLAIN_SPLIT_LOGITS_H_
