#ifndef ACCRETE_TABLE_SCHEMA_LABEL_COLUMN_H_
#define ACCRETE_TABLE_SCHEMA_LABEL_COLUMN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "table/read/text_table.h"
#include "table/table.h"

// One head's labels, from cells that all have one. There is at least one cell.

namespace accrete {

// Completes a head that has its names and the kind that the spec asks for, and gives `targets`,
// which has the cells' weights, their labels. InvalidArgument: they cannot be learned as that kind.
absl::Status LearnLabelColumn(const Cells& cells, const v1::HeadSpec& spec,
                              const v1::ColumnSpec& given, v1::Head& head, Targets& targets,
                              std::vector<std::string>& notes);

// InvalidArgument: a label is not of the head's kind or among its classes.
absl::StatusOr<std::vector<double>> ReadLabelColumn(const Cells& cells, const v1::Head& head,
                                                    std::vector<std::string>& notes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_LABEL_COLUMN_H_
