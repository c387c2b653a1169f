#ifndef ACCRETE_TABLE_SPLIT_UNITS_H_
#define ACCRETE_TABLE_SPLIT_UNITS_H_

// Finds the rows that must stay on one side of every split. A unit is named by its first row.

#include <cstdint>
#include <vector>

#include "table/table.h"

namespace accrete {

// For each row, the first row whose fields are all the same as its own. `has_words` is by field.
std::vector<Row> FindDuplicates(const Table& table, const std::vector<bool>& has_words);

// Whether rows repeat because there are so few possible ones. New rows will then be repeats too,
// so meeting a held-out row's twin in training is what production is like, and no leak.
bool RepeatsAreNatural(const Table& table, const std::vector<bool>& has_words, Rows duplicates);

// Rows that share a unit in either list share one in the result.
std::vector<Row> MergeUnits(Rows left, Rows right);

size_t CountUnits(Rows units);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SPLIT_UNITS_H_
