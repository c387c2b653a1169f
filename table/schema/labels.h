#ifndef ACCRETE_TABLE_SCHEMA_LABELS_H_
#define ACCRETE_TABLE_SCHEMA_LABELS_H_

// From the label and weight columns to a head and targets.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "table/read/text_table.h"
#include "table/table.h"

namespace accrete {

// The rows that have a label and some weight.
struct LabelledRows {
  std::vector<Row> rows;
  Targets targets;                 // One for each of `rows`.
  std::vector<std::string> notes;  // What was skipped, for the user.
};

// Describes the spec's label in `head`, from training rows. A head without labels gets one gap
// for each row, until LearnTensorLabels knows its column.
// InvalidArgument: the label cannot be learned as the spec's task, or a weight is not a number from
// 0.
absl::StatusOr<LabelledRows> LearnLabels(const TextTable& text, const v1::JobSpec& spec,
                                         v1::Head& head);

// Reads rows to score against a head. They are weighted if they have its weight column.
// InvalidArgument: a label is not of the head's kind or among its classes.
absl::StatusOr<LabelledRows> ReadLabels(const TextTable& text, const v1::Head& head);

// What the spec says about a column, which may be nothing.
const v1::ColumnSpec& SpecOf(const v1::JobSpec& spec, const std::string& column);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_LABELS_H_
