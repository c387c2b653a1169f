#include "table/schema/columns.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "table/fields.h"
#include "table/schema/convert.h"
#include "table/schema/dates.h"
#include "table/schema/drift.h"
#include "table/schema/inference.h"
#include "table/schema/tensor_field.h"
#include "table/schema/tensor_inference.h"

namespace accrete {
namespace {

// What to tell the user about text among numbers or dates, if the column allows it.
absl::StatusOr<std::string> Accept(const Reading& reading, const Cells& cells,
                                   const v1::Column& column) {
  RETURN_IF_ERROR(reading.doubt);
  if (reading.texts == 0) return "";
  const char* kind = column.type() == v1::Column::DATE ? "a date" : "a number";
  const std::string example = absl::StrCat(cells.Place(reading.first_text), ": ",
                                           Quote(cells[reading.first_text]), " is not ", kind);
  if (!column.text_is_gap())
    return BadInput(example, ", as the column was in training; correct the cell or leave it empty");
  return absl::StrCat(example, ". Took ", Count(reading.texts, "such cell"), " for gaps.");
}

absl::StatusOr<LearnedColumn> Convert(const Cells& cells, v1::Column column, Reading reading) {
  ASSIGN_OR_RETURN(std::string note, Accept(reading, cells, column));
  ASSIGN_OR_RETURN(std::vector<Blob> fields, MakeFields(column, cells, std::move(reading.values)));
  return LearnedColumn{std::move(column), std::move(fields), std::move(note)};
}

Reading ReadTogether(const Cells& cells, const v1::Column& column) {
  Reading reading;
  if (column.type() == v1::Column::NUMBER) reading = ReadNumbersLike(cells, column.number_format());
  if (column.type() == v1::Column::DATE) {
    DateReading dates = ReadDates(cells, column.date_order());
    if (column.has_offsets() && dates.readable > 0 && !dates.has_zones) {
      dates.doubt.Update(
          BadInput(cells.table.name(), ": column ", Quote(cells.name()),
                   " had time zones in training, but has none here; add them, like +01:00 or Z"));
    }
    if (cells.table.has_unrelated_rows && dates.order != column.date_order() &&
        column.date_order() != v1::Column::UNSETTLED) {
      dates.doubt.Update(BadInput(cells.Place(0), ": ", Quote(cells[0]),
                                  " has day and month the other way round from training; write "
                                  "dates like 2021-12-31"));
    }
    reading = std::move(dates);
  }
  return reading;
}

Reading ReadLike(const Cells& cells, const v1::Column& column) {
  const bool has_values = column.type() == v1::Column::NUMBER || column.type() == v1::Column::DATE;
  if (!cells.table.has_unrelated_rows || !has_values) return ReadTogether(cells, column);
  Reading all;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Reading one = ReadTogether({cells.table, cells.column, cells.rows.subspan(i, 1)}, column);
    all.values.push_back(one.values.front());
    all.readable += one.readable;
    if (one.texts > 0) all.AddText(i);
    all.doubt.Update(one.doubt);
  }
  return all;
}

absl::StatusOr<LearnedColumn> Apply(const Cells& cells, const v1::Column& column) {
  if (!IsTensor(column.type())) {
    RETURN_IF_ERROR(cells.table.CheckIsText(cells.column));
    return Convert(cells, column, ReadLike(cells, column));
  }
  ASSIGN_OR_RETURN(const TensorValues values, TensorValues::Read(cells));
  ASSIGN_OR_RETURN(Blob field, MakeTensorField(column, values));
  return LearnedColumn{column, {std::move(field)}};
}

absl::StatusOr<LearnedColumn> LearnTensors(const TensorValues& values,
                                           const v1::ColumnSpec& given) {
  ASSIGN_OR_RETURN(v1::Column column, InferTensorColumn(values, given));
  if (column.shape().empty()) return LearnedColumn{std::move(column)};
  ASSIGN_OR_RETURN(Blob field, MakeTensorField(column, values));
  MeasureMoments(field, RowRange(0, values.size()), column);
  std::string note = DescribeResizing(column, values);
  return LearnedColumn{std::move(column), {std::move(field)}, std::move(note)};
}

absl::StatusOr<LearnedColumn> LearnScalars(const Cells& cells, const v1::ColumnSpec& given) {
  RETURN_IF_ERROR(cells.table.CheckIsText(cells.column));
  if (!given.shape().empty()) {
    return BadInput("columns: ", Quote(cells.name()),
                    " has a `shape`, so its `type` must be vector, sequence or image");
  }
  Inference inference = InferColumn(cells, given);
  if (given.has_type() && inference.reading.texts > 0 && inference.reading.readable == 0) {
    return BadInput(cells.Place(inference.reading.first_text),
                    ": no cell is of the type that the spec gives the column, "
                    "starting with ",
                    Quote(cells[inference.reading.first_text]));
  }
  return Convert(cells, std::move(inference.column), std::move(inference.reading));
}

bool IsInFiles(const v1::Column& column) {
  return column.type() != v1::Column::NUMBER ||
         (column.predicted_by().empty() && !column.is_unused());
}

// For a column of numbers, which may be categories too.
LearnedColumn Gaps(const v1::Column& column, size_t rows) {
  return {column,
          std::vector(column.categories().empty() ? 1 : 2, Blob::Own(std::vector(rows, kGap)))};
}

}  // namespace

absl::StatusOr<LearnedColumn> LearnColumn(const Cells& cells, const v1::ColumnSpec& given) {
  const bool is_given = given.has_type() ? IsTensor(given.type()) : !given.shape().empty();
  if (!is_given && (given.has_type() || !LookLikeTensors(cells))) return LearnScalars(cells, given);
  const absl::StatusOr<TensorValues> values = TensorValues::Read(cells);
  if (!values.ok()) {
    return BadInput(values.status().message(),
                    is_given ? "" : ", or give the column `type: text` in a spec");
  }
  if (!is_given && !cells.table.HasWords(cells.column) && AreSetsOfCodes(*values))
    return LearnScalars(cells, given);
  return LearnTensors(*values, given);
}

absl::StatusOr<LearnedColumn> RelearnColumn(const Cells& cells, const v1::Column& earlier) {
  if (IsTensor(earlier.type())) {
    ASSIGN_OR_RETURN(LearnedColumn learned, Apply(cells, earlier));
    learned.drift = DescribeDrift(earlier, cells, learned.fields);
    MeasureMoments(learned.fields.front(), RowRange(0, cells.size()), learned.column);
    return learned;
  }
  RETURN_IF_ERROR(cells.table.CheckIsText(cells.column));
  const Reading reading = ReadLike(cells, earlier);
  ASSIGN_OR_RETURN(const LearnedColumn applied, Convert(cells, earlier, reading));
  v1::Column column = earlier;
  RelistCategories(cells, reading, column);
  ASSIGN_OR_RETURN(LearnedColumn learned, Convert(cells, std::move(column), reading));
  learned.drift = DescribeDrift(earlier, cells, applied.fields);
  return learned;
}

absl::StatusOr<Table> ApplySchema(const v1::Schema& schema, const TextTable& text, Rows rows,
                                  std::vector<std::string>* notes) {
  ASSIGN_OR_RETURN(const std::vector<size_t> matched, text.Match(ColumnNames(schema)));
  std::vector<size_t> places;
  for (auto next = matched.begin(); const v1::Column& column : schema.columns())
    places.push_back(IsInFiles(column) ? *next++ : 0);
  std::vector<absl::StatusOr<LearnedColumn>> columns(places.size());
  tbb::parallel_for(0, schema.columns_size(), [&](int i) {
    const v1::Column& column = schema.columns(i);
    const Cells cells{text, places[i], rows};
    columns[i] = IsInFiles(column) ? Apply(cells, column) : Gaps(column, rows.size());
    if (notes != nullptr && IsInFiles(column) && columns[i].ok())
      columns[i]->drift = DescribeDrift(column, cells, columns[i]->fields);
  });
  Table table{.rows = rows.size()};
  std::vector<std::string> drifts;
  for (const absl::StatusOr<LearnedColumn>& column : columns) {
    RETURN_IF_ERROR(column.status());
    table.fields.insert(table.fields.end(), column->fields.begin(), column->fields.end());
    if (notes != nullptr && !column->note.empty()) notes->push_back(column->note);
    drifts.push_back(column->drift);
  }
  if (std::optional<std::string> list = ListDrift(text.name(), drifts))
    notes->push_back(*std::move(list));
  return table;
}

std::vector<std::string> ColumnNames(const v1::Schema& schema) {
  std::vector<std::string> names;
  for (const v1::Column& column : schema.columns()) {
    if (IsInFiles(column)) names.push_back(column.name());
  }
  return names;
}

void FillPredictions(const v1::Schema& schema, const std::string& builder,
                     const Matrix<double>& predictions, Table& table) {
  size_t k = 0;
  for (int column = 0; column < schema.columns_size() && k < predictions.columns(); ++column) {
    if (IsInFiles(schema.columns(column)) || schema.columns(column).predicted_by() != builder ||
        schema.columns(column).type() != v1::Column::NUMBER) {
      continue;
    }
    std::vector<double> cells(table.rows);
    for (size_t row = 0; row < table.rows; ++row) cells[row] = predictions[row][k];
    table.fields[FirstFieldOf(schema, column)] = Blob::Own(std::move(cells));
    ++k;
  }
}

}  // namespace accrete
