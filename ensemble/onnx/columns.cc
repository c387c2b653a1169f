#include "ensemble/onnx/columns.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/unicode.h"
#include "ensemble/onnx/intervals.h"
#include "table/fields.h"
#include "table/schema/categories.h"
#include "table/schema/columns.h"
#include "table/schema/convert.h"

namespace accrete::to_onnx {
namespace {

// A graph can only compare strings, so it lists the usual spellings that `predict` sees through.
Strings SpellingsOf(const std::string& category) {
  const std::string key = CategoryKey(category);
  std::string title = absl::AsciiStrToLower(key);
  if (!title.empty()) title[0] = absl::ascii_toupper(title[0]);
  Strings spellings = {category, key, title, absl::AsciiStrToUpper(key), key + ".0", key + ".00"};
  spellings.insert(spellings.end(), {" " + key, key + " "});
  spellings.push_back(LooseCategoryKey(key));
  spellings.push_back(spellings.back() + ".0");
  if (key == "0") spellings.insert(spellings.end(), {"false", "False", "FALSE"});
  if (key == "1") spellings.insert(spellings.end(), {"true", "True", "TRUE"});
  return spellings;
}

Tensor CodeOfText(const v1::Column& column, const Tensor& cells) {
  const CategoryIndex index(column.categories());
  std::map<std::string, double> codes;
  for (const std::string& category : column.categories()) {
    for (const std::string& spelling : SpellingsOf(category))
      codes[spelling] = index.Find(Trim(spelling));
  }
  Strings keys;
  Integers values;
  for (const auto& [spelling, code] : codes) {
    if (std::isnan(code)) continue;
    keys.push_back(spelling);
    values.push_back(static_cast<int64_t>(code));
  }
  const Tensor code =
      cells
          .Op("LabelEncoder", {},
              {{"keys_strings", keys}, {"values_int64s", values}, {"default_int64", -1}})
          .As(Type::kDouble);
  return Where(code.Op("GreaterOrEqual", 0), code, NAN);
}

std::optional<double> NumberOf(const std::string& category) {
  double number = 0;
  if (absl::SimpleAtod(category, &number) && CodeSpelling(number) == category &&
      !std::isnan(number))
    return number;
  return std::nullopt;
}

Tensor CodeOfNumber(const v1::Column& column, const Tensor& cells) {
  std::map<double, int> codes;
  for (int code = 0; code < column.categories_size(); ++code) {
    if (const std::optional<double> number = NumberOf(column.categories(code)))
      codes[*number] = code;
  }
  Mapping mapping;
  for (const auto& [number, code] : codes) {
    mapping.keys.push_back(number);
    mapping.values.push_back(code);
  }
  return Where(cells.IsNumber(), Map(cells, {mapping}, NAN),
               CategoryIndex(column.categories()).Find(""));
}

}  // namespace

Tensor AddColumns(const v1::Schema& schema, Graph& graph) {
  const Strings needed = ColumnNames(schema);
  std::map<int, Tensor> inputs;  // By column.
  for (int place = 0; place < schema.columns_size(); ++place) {
    const v1::Column& column = schema.columns(place);
    if (std::ranges::count(needed, column.name()) == 0) continue;
    const Type type = column.type() == v1::Column::NUMBER ? Type::kDouble : Type::kString;
    inputs[place] = graph.AddInput(column.name(), type).Reshape({1});
  }
  const Tensor gaps = graph.Scalar(NAN).Op("Expand", {inputs.begin()->second.Op("Shape")});
  std::vector<Tensor> fields;
  for (const Field& field : FieldsOf(schema)) {
    const v1::Column& column = schema.columns(field.column);
    const auto input = inputs.find(field.column);
    if (input != inputs.end() && column.type() == v1::Column::CATEGORY) {
      fields.push_back(CodeOfText(column, input->second));
    } else if (input != inputs.end() && column.type() == v1::Column::NUMBER) {
      fields.push_back(field.kind == Field::kNumber ? input->second
                                                    : CodeOfNumber(column, input->second));
    } else {
      fields.push_back(gaps);
    }
  }
  return Concat(fields);
}

bool HasKindsOfGap(const v1::Column& column) {
  return column.type() == v1::Column::NUMBER &&
         std::ranges::any_of(column.categories(), [](const std::string& category) {
           return !category.empty() && !NumberOf(category);
         });
}

}  // namespace accrete::to_onnx
