#ifndef ACCRETE_TABLE_PREPARE_SPLITTING_H_
#define ACCRETE_TABLE_PREPARE_SPLITTING_H_

// Gives a data set its folds, in the way that the spec asks.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accrete/v1/spec.pb.h"
#include "table/dataset.h"
#include "table/prepare/pool_files.h"
#include "table/read/text_table.h"

namespace accrete {

// For each cell, the place of the first of its group.
std::vector<Row> FindGroups(const Cells& cells);

// Splits the rows of `dataset`, which are `rows` of `text`: into folds, by group, or forward in
// time. `needs_folds` keeps a large table from getting one hold-out instead.
absl::Status SplitRows(const TextTable& text, Rows rows, const v1::JobSpec& spec,
                       const PoolFiles& files, bool needs_folds, Dataset& dataset,
                       std::vector<std::string>& notes);

// Appends the rows of the user's validation file to `dataset`, as its one held-out fold.
absl::Status AddValidation(const TextTable& validation, const PoolFiles& files, Dataset& dataset,
                           std::vector<std::string>& notes);

// A builder's file is often a sample of the job's own table, whose held-out rows must stay unseen.
// So each of its rows that is a copy of one of those gets that one's fold.
void SplitOwnRows(const Dataset& dataset, OwnRows& rows);

}  // namespace accrete

#endif  // ACCRETE_TABLE_PREPARE_SPLITTING_H_
