#ifndef ACCRETE_TABLE_SCHEMA_TYPICAL_H_
#define ACCRETE_TABLE_SCHEMA_TYPICAL_H_

// A column's typical cells, which stand in for it where an explanation leaves it out.

#include <span>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "base/blob.h"

namespace accrete {

// It is prime, as the orthogonal design of ensemble/explain/walks.cc needs.
inline constexpr int kTypicalCells = 31;

// A cell is summed up by its value: its number, its moment or its category's code. Text that has no
// category counts as empty, and so does every tensor. `fields` are a column's training cells, as it
// converts them.
std::vector<double> MeasureTypical(const v1::Column& column, std::span<const Blob> fields);

// kTypicalCells values, which are all gaps if the column's profile has none.
std::vector<double> TypicalValues(const v1::Column& column);

// The codes of up to `most` of its commonest categories. It leaves out those of under five rows, as
// naming one could point at a person.
std::vector<int> CommonCategories(const v1::Column& column, int most);

// The column's fields for cells with these values.
std::vector<Blob> FieldsFromValues(const v1::Column& column, std::vector<double> values);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_TYPICAL_H_
