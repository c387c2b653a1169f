#include "table/fields.h"

#include <algorithm>
#include <utility>

namespace accrete {
namespace {

Blob JoinTokens(const Table& first, const Table& second, size_t field) {
  std::vector<uint32_t> packed(first.rows + second.rows + 1);
  size_t next = 0;
  for (const Table* table : {&first, &second}) {
    for (Row row = 0; row < table->rows; ++row) {
      packed[next++] = packed.size();
      packed.insert(packed.end(), table->Tokens(field, row).begin(),
                    table->Tokens(field, row).end());
    }
  }
  packed[next] = packed.size();
  return Blob::Own(std::move(packed));
}

}  // namespace

std::vector<Field> FieldsOf(const v1::Schema& schema) {
  std::vector<Field> fields;
  for (int place = 0; place < schema.columns_size(); ++place) {
    const v1::Column& column = schema.columns(place);
    const auto add = [&](Field::Kind kind, int categories = 0) {
      fields.push_back({kind, categories, place});
    };
    if (column.type() != v1::Column::CATEGORY) add(Field::kNumber);
    if (column.type() == v1::Column::DATE) {
      for (int part = 0; part < 3; ++part) add(Field::kNumber);
      add(Field::kCategory, 12);
      add(Field::kCategory, 7);
    }
    if (column.type() == v1::Column::TEXT) add(Field::kTokens);
    if (!column.categories().empty()) add(Field::kCategory, column.categories_size());
  }
  return fields;
}

std::vector<Field> LearnableFields(const v1::Schema& schema) {
  std::vector<Field> fields = FieldsOf(schema);
  for (Field& field : fields) {
    if (schema.columns(field.column).is_reserved()) field = {Field::kHidden, 0, field.column};
  }
  return fields;
}

size_t FirstFieldOf(const v1::Schema& schema, int column) {
  const std::vector<Field> fields = FieldsOf(schema);
  return std::ranges::find(fields, column, &Field::column) - fields.begin();
}

Table JoinTables(const v1::Schema& schema, const Table& first, const Table& second) {
  Table joined{.rows = first.rows + second.rows};
  for (const Field& field : FieldsOf(schema)) {
    const size_t place = joined.fields.size();
    joined.fields.push_back(field.kind == Field::kTokens
                                ? JoinTokens(first, second, place)
                                : Blob::Own(Joined(first[place], second[place])));
  }
  return joined;
}

}  // namespace accrete
