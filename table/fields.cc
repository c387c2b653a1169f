#include "table/fields.h"

#include <algorithm>
#include <functional>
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

std::vector<Field> Hide(std::vector<Field> fields, const v1::Schema& schema,
                        const std::function<bool(const v1::Column&)>& is_hidden) {
  for (Field& field : fields) {
    if (is_hidden(schema.columns(field.column))) field = {Field::kHidden, 0, field.column};
  }
  return fields;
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

std::vector<Field> InputFields(const v1::Schema& schema) {
  return Hide(FieldsOf(schema), schema, &v1::Column::is_reserved);
}

std::vector<Field> LearnableFields(const v1::Schema& schema) {
  return Hide(InputFields(schema), schema,
              [](const v1::Column& column) { return column.monotone() != v1::Column::FREE; });
}

std::vector<MonotoneField> MonotoneFields(const v1::Schema& schema) {
  std::vector<MonotoneField> monotone;
  const std::vector<Field> fields = InputFields(schema);
  for (size_t place = 0; place < fields.size(); ++place) {
    const v1::Column::Direction direction = schema.columns(fields[place].column).monotone();
    const bool is_first = place == 0 || fields[place - 1].column != fields[place].column;
    if (direction != v1::Column::FREE && is_first && fields[place].kind == Field::kNumber)
      monotone.push_back({place, direction == v1::Column::INCREASING ? 1 : -1});
  }
  return monotone;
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
