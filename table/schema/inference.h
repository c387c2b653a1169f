#ifndef ACCRETE_TABLE_SCHEMA_INFERENCE_H_
#define ACCRETE_TABLE_SCHEMA_INFERENCE_H_

#include <string>

#include "accrete/v1/spec.pb.h"
#include "table/read/text_table.h"
#include "table/schema/number_column.h"

namespace accrete {

struct Inference {
  v1::Column column;
  Reading reading;  // For numbers and dates.
};

// Decides a column's type by the rules in docs/data.md, unless `given` does.
Inference InferColumn(const Cells& cells, const v1::ColumnSpec& given);

// Gives a column that keeps its type the categories of other cells, which `reading` is of.
void RelistCategories(const Cells& cells, const Reading& reading, v1::Column& column);

// Whether the name is one that tables give to keys and codes: id, zip, customerId, Unnamed: 0.
bool IsKeyName(const std::string& name);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_INFERENCE_H_
