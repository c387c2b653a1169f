#ifndef ACCRETE_ENSEMBLE_EXPLAIN_EXPLAIN_H_
#define ACCRETE_ENSEMBLE_EXPLAIN_EXPLAIN_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ensemble/explain/shares.h"
#include "ensemble/model/model.h"

namespace accrete {

struct ExplainOptions {
  std::optional<std::string> head;  // By default the first that has labels.
  std::optional<std::string>
      class_name;  // By default each row's predicted class, or likeliest tag.
};

// Why a model answered as it did. docs/explain.md says what the numbers mean.
struct Explanation {
  std::string head;
  bool has_classes = false;
  std::vector<std::string> classes;  // For each row, if so.
  // Among the model's columns(). A row's add up to its prediction, or to the logit of its class.
  Shares shares;
};

// `table` is all of `text`, as the model converts it.
// InvalidArgument: the model has no such head or class, or the head lacks labels.
absl::StatusOr<Explanation> ExplainRows(const Model& model, const TextTable& text,
                                        const Table& table, const ExplainOptions& options = {});

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_EXPLAIN_EXPLAIN_H_
