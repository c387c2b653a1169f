#ifndef ACCRETE_TABLE_SCHEMA_CONVERT_H_
#define ACCRETE_TABLE_SCHEMA_CONVERT_H_

#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "table/read/text_table.h"

namespace accrete {

// A column's fields, in the order of fields.h. `values` are its cells read as numbers or as dates,
// if it is of those types.
absl::StatusOr<std::vector<Blob>> MakeFields(const v1::Column& column, const Cells& cells,
                                             std::vector<double> values);

// The category of a number column's value.
std::string CodeSpelling(double value);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_CONVERT_H_
