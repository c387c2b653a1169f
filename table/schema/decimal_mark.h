#ifndef ACCRETE_TABLE_SCHEMA_DECIMAL_MARK_H_
#define ACCRETE_TABLE_SCHEMA_DECIMAL_MARK_H_

// Settles whether a point or a comma starts the decimals in one file's cells of a column. Any cell
// that reads under only one mark does. These functions are about the rest, such as 1,234.

#include <optional>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "table/read/text_table.h"

namespace accrete {

// Asks `given`, then the file's other columns, then its dialect.
// InvalidArgument: the cells argue with the dialect.
absl::StatusOr<char> ChooseMark(const Cells& cells, std::optional<v1::NumberFormat::Mark> given);

// First asks which reading gives numbers of the size seen in training.
absl::StatusOr<char> ChooseMarkLike(const Cells& cells, const v1::NumberFormat& training);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_DECIMAL_MARK_H_
