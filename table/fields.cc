#include "table/fields.h"

namespace accrete {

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

}  // namespace accrete
