#ifndef ACCRETE_TABLE_FIELDS_H_
#define ACCRETE_TABLE_FIELDS_H_

// A column of the file becomes one or more fields of the table. Stored encoders name fields by
// their place, so this order is part of the model format:
//
//   number    its value
//   date      its moment; the day of the year, the day of the month and the hour; the month and the
//             weekday as categories
//   text      its length; its tokens
//
// and then, for a column of any type that has categories, its category.

#include <vector>

#include "accrete/v1/table.pb.h"
#include "table/table.h"

namespace accrete {

struct Field {
  enum Kind { kNumber, kCategory, kTokens, kHidden };

  Kind kind = kNumber;
  int categories = 0;
  int column = 0;  // Its source's place in the schema.
};

std::vector<Field> FieldsOf(const v1::Schema& schema);
// The same as a member in training sees them, with those of reserved columns hidden.
std::vector<Field> LearnableFields(const v1::Schema& schema);
// The place of the first field of a column of the schema.
size_t FirstFieldOf(const v1::Schema& schema, int column);

// The rows of `first` and then those of `second`.
Table JoinTables(const v1::Schema& schema, const Table& first, const Table& second);

}  // namespace accrete

#endif  // ACCRETE_TABLE_FIELDS_H_
