#include "table/fields.h"

#include <algorithm>
#include <functional>
#include <utility>
#include "table/tensor.h"

namespace accrete {
namespace {

Blob PackTokens(size_t rows, const std::function<std::span<const uint32_t>(size_t)>& tokens_of) {
  std::vector<uint32_t> packed(rows + 1);
  for (size_t row = 0; row < rows; ++row) {
    packed[row] = packed.size();
    const std::span<const uint32_t> tokens = tokens_of(row);
    packed.insert(packed.end(), tokens.begin(), tokens.end());
  }
  packed[rows] = packed.size();
  return Blob::Own(std::move(packed));
}

Blob JoinTokens(const Table& first, const Table& second, size_t field) {
  return PackTokens(first.rows + second.rows, [&](size_t row) {
    return row < first.rows ? first.Tokens(field, row) : second.Tokens(field, row - first.rows);
  });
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
    if (IsTensor(column.type())) {
      fields.push_back({Field::kTensor, 0, place, GridOf(column)});
      continue;
    }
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

Table SelectRows(const v1::Schema& schema, const Table& table, Rows rows) {
  Table selected{.rows = rows.size()};
  for (const Field& field : FieldsOf(schema)) {
    const size_t place = selected.fields.size();
    if (field.has_words()) {
      selected.fields.push_back(
          PackTokens(rows.size(), [&](size_t i) { return table.Tokens(place, rows[i]); }));
      continue;
    }
    std::vector<double> cells(rows.size());
    std::ranges::transform(rows, cells.begin(), [all = table[place]](Row row) { return all[row]; });
    selected.fields.push_back(Blob::Own(std::move(cells)));
  }
  return selected;
}

Table JoinTables(const v1::Schema& schema, const Table& first, const Table& second) {
  Table joined{.rows = first.rows + second.rows};
  for (const Field& field : FieldsOf(schema)) {
    const size_t place = joined.fields.size();
    joined.fields.push_back(field.has_words() ? JoinTokens(first, second, place)
                                              : Blob::Own(Joined(first[place], second[place])));
  }
  return joined;
}

}  // namespace accrete
