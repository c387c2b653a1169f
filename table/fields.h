#ifndef ACCRETE_TABLE_FIELDS_H_
#define ACCRETE_TABLE_FIELDS_H_

// A column of the file becomes one or more fields of the table. Stored encoders name fields by
// their place, so this order is part of the model format:
//
//   number    its value
//   date      its moment; the day of the year, the day of the month and the hour; the month and the
//             weekday as categories
//   text      its length; its tokens
//   tensor    its cells
//
// and then, for a column of any type that has categories, its category.

#include <vector>

#include "accrete/v1/table.pb.h"
#include "table/table.h"

namespace accrete {

struct Field {
  enum Kind { kNumber, kCategory, kTokens, kTensor, kHidden };

  // Whether each row has a run of words, and not one double.
  bool has_words() const { return kind == kTokens || kind == kTensor; }

  Kind kind = kNumber;
  int categories = 0;
  int column = 0;  // Its source's place in the schema.
  v1::Grid grid;   // Of a tensor.
};

std::vector<Field> FieldsOf(const v1::Schema& schema);
// The same, with those of reserved columns hidden.
std::vector<Field> InputFields(const v1::Schema& schema);
// What a member may use as it likes: those, with the fields of monotone columns hidden too. So no
// family or derived feature breaks a constraint by leaving it out of account.
std::vector<Field> LearnableFields(const v1::Schema& schema);

// The one field of a monotone column that members may read, if they keep to its direction.
struct MonotoneField {
  size_t field = 0;
  int sign = 1;
};
std::vector<MonotoneField> MonotoneFields(const v1::Schema& schema);
// The place of the first field of a column of the schema.
size_t FirstFieldOf(const v1::Schema& schema, int column);

// These rows of the table, in this order. A row may come more than once.
Table SelectRows(const v1::Schema& schema, const Table& table, Rows rows);
// The rows of `first` and then those of `second`.
Table JoinTables(const v1::Schema& schema, const Table& first, const Table& second);

}  // namespace accrete

#endif  // ACCRETE_TABLE_FIELDS_H_
