#ifndef ACCRETE_TABLE_SCHEMA_TAGS_H_
#define ACCRETE_TABLE_SCHEMA_TAGS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accrete/v1/table.pb.h"
#include "table/read/text_table.h"
#include "table/table.h"

// The labels of a multi-label head: for each row, a 1 or a 0 for each tag. A cell lists its tags
// between the head's separators, or as JSON and Python write a list of strings.

namespace accrete {

// As LearnLabelColumn.
absl::Status LearnTags(const Cells& cells, v1::Head& head, Targets& targets);

// Tags that training did not have are passed over, with a note.
std::vector<double> ReadTags(const Cells& cells, const v1::Head& head,
                             std::vector<std::string>& notes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_TAGS_H_
