#ifndef ACCRETE_TABLE_SCHEMA_COLUMNS_H_
#define ACCRETE_TABLE_SCHEMA_COLUMNS_H_

// From text to typed columns. A type is inferred once, in training, and then only applied.

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "table/read/text_table.h"
#include "table/table.h"

namespace accrete {

// How the cells of a column read as numbers. Gap markers count as neither numbers nor text.
struct Census {
  size_t numbers = 0;
  size_t texts = 0;
  size_t formatted_numbers = 0;  // Among the texts.
  Row first_text = 0;

  // Whether the texts look like blemishes in a column of numbers, and not like categories.
  bool IsNearlyNumeric() const;
};

Census TakeCensus(const TextColumn& cells, Rows rows);

// Describes one column from the given rows. `type` overrides the inference.
// InvalidArgument: the column could be numbers or categories, and a wrong guess would lose signal.
absl::StatusOr<v1::Column> InferColumn(const TextTable& text, size_t place, Rows rows,
                                       std::optional<v1::Column::Type> type);

// InvalidArgument: a number column holds text.
absl::StatusOr<std::vector<double>> ConvertColumn(const TextTable& text, size_t place, Rows rows,
                                                  const v1::Column& column);

// Finds the schema's columns by name and converts them. Other columns are ignored.
absl::StatusOr<Table> ApplySchema(const v1::Schema& schema, const TextTable& text, Rows rows);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_COLUMNS_H_
