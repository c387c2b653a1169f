#ifndef ACCRETE_TABLE_READ_EXAMPLES_H_
#define ACCRETE_TABLE_READ_EXAMPLES_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/read/text_table.h"

namespace accrete {

// A TFRecord file of tf.train.Example, with a row for each record and a column for each feature, in
// the order of their names. docs/tensors.md says what becomes of each kind of feature.
// InvalidArgument, with the record: it is damaged, some other message, or past a limit.
absl::StatusOr<TextTable> ParseExamples(absl::string_view file);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_EXAMPLES_H_
