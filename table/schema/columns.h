#ifndef ACCRETE_TABLE_SCHEMA_COLUMNS_H_
#define ACCRETE_TABLE_SCHEMA_COLUMNS_H_

// From text to typed fields. A type is inferred once, in training, and then only applied.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "base/matrix.h"
#include "table/read/text_table.h"
#include "table/table.h"

namespace accrete {

struct LearnedColumn {
  v1::Column column;
  std::vector<Blob> fields;
  std::string note;   // About cells that were taken for gaps, or resized.
  std::string drift;  // How the cells have moved from the training ones, if far.
};

// Decides a column's type from all its training cells, unless `given` does, and converts them.
// InvalidArgument: they are numbers or dates that could be read in two ways, or tensors that have
// no one shape.
absl::StatusOr<LearnedColumn> LearnColumn(const Cells& cells, const v1::ColumnSpec& given);

// Reads new training cells as an earlier model's column did, and learns only their categories or
// their moments.
absl::StatusOr<LearnedColumn> RelearnColumn(const Cells& cells, const v1::Column& earlier);

// Finds the schema's columns by name and converts them. Other columns are ignored. The columns'
// notes and drift are added to `notes`. InvalidArgument: a column is missing, or a cell is not of
// its column's type.
absl::StatusOr<Table> ApplySchema(const v1::Schema& schema, const TextTable& text, Rows rows,
                                  std::vector<std::string>* notes = nullptr);

// Those that a file must have.
std::vector<std::string> ColumnNames(const v1::Schema& schema);

// ApplySchema leaves gaps in the columns that an earlier model predicts. This fills in those of one
// builder, from a row of predictions for each of the table's.
void FillPredictions(const v1::Schema& schema, const std::string& builder,
                     const Matrix<double>& predictions, Table& table);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_COLUMNS_H_
