#include "table/schema/columns.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "table/schema/convert.h"
#include "table/schema/dates.h"
#include "table/schema/inference.h"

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

// A few new categories are normal. Many mean that the column is now spelled another way.
std::string NoteUnseen(const Cells& cells, std::span<const double> codes) {
  std::vector<size_t> unseen;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (std::isnan(codes[i]) && !cells[i].empty()) unseen.push_back(i);
  }
  if (3 * unseen.size() <= cells.size()) return "";
  return absl::StrCat(cells.Place(unseen.front()), ": the model does not know ",
                      Quote(cells[unseen.front()]), ", nor ", unseen.size(), " of the column's ",
                      Count(cells.size(), "cell"), " in all.");
}

absl::StatusOr<LearnedColumn> Apply(const Cells& cells, const v1::Column& column) {
  Reading reading;
  if (column.type() == v1::Column::NUMBER) reading = ReadNumbersLike(cells, column.number_format());
  if (column.type() == v1::Column::DATE) {
    DateReading dates = ReadDates(cells, column.date_order());
    if (column.has_offsets() && dates.readable > 0 && !dates.has_zones) {
      dates.doubt.Update(
          BadInput(cells.table.name(), ": column ", Quote(cells.name()),
                   " had time zones in training, but has none here; add them, like +01:00 or Z"));
    }
    reading = std::move(dates);
  }
  ASSIGN_OR_RETURN(LearnedColumn applied, Convert(cells, column, std::move(reading)));
  if (column.type() == v1::Column::CATEGORY && !applied.fields.empty())
    applied.note = NoteUnseen(cells, applied.fields.front().As<double>());
  return applied;
}

}  // namespace

absl::StatusOr<LearnedColumn> LearnColumn(const Cells& cells, const v1::ColumnSpec& given) {
  Inference inference = InferColumn(cells, given);
  if (given.has_type() && inference.reading.texts > 0 && inference.reading.readable == 0) {
    return BadInput(cells.Place(inference.reading.first_text),
                    ": no cell is of the type that the spec gives the column, "
                    "starting with ",
                    Quote(cells[inference.reading.first_text]));
  }
  return Convert(cells, std::move(inference.column), std::move(inference.reading));
}

absl::StatusOr<Table> ApplySchema(const v1::Schema& schema, const TextTable& text, Rows rows,
                                  std::vector<std::string>* notes) {
  ASSIGN_OR_RETURN(const std::vector<size_t> places, text.Match(ColumnNames(schema)));
  std::vector<absl::StatusOr<LearnedColumn>> columns(places.size());
  tbb::parallel_for(0, schema.columns_size(), [&](int i) {
    columns[i] = Apply({text, places[i], rows}, schema.columns(i));
  });
  Table table{.rows = rows.size()};
  for (const absl::StatusOr<LearnedColumn>& column : columns) {
    RETURN_IF_ERROR(column.status());
    table.fields.insert(table.fields.end(), column->fields.begin(), column->fields.end());
    if (notes != nullptr && !column->note.empty()) notes->push_back(column->note);
  }
  return table;
}

std::vector<std::string> ColumnNames(const v1::Schema& schema) {
  std::vector<std::string> names;
  for (const v1::Column& column : schema.columns()) names.push_back(column.name());
  return names;
}

}  // namespace accrete
