#include "table/schema/columns.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "base/text.h"
#include "table/schema/cells.h"

namespace accrete {
namespace {

constexpr size_t kMostCategories = 10000;
// With more categories than this, those seen once are dropped: they teach nothing, and names, ids
// and free text should not end up in a model file.
constexpr size_t kFewCategories = 32;

void CollectCategories(const TextColumn& cells, Rows rows, v1::Column& column) {
  absl::flat_hash_map<absl::string_view, size_t> counts;
  for (const Row row : rows) ++counts[CategoryKey(cells[row])];
  const bool few = counts.size() <= kFewCategories && counts.size() < rows.size();
  std::vector<std::pair<absl::string_view, size_t>> kept;
  for (const auto& [key, count] : counts) {
    if (few || count > 1) kept.emplace_back(key, count);
  }
  std::ranges::sort(kept, [](const auto& left, const auto& right) {
    return std::tie(right.second, left.first) < std::tie(left.second, right.first);
  });
  kept.resize(std::min(kept.size(), kMostCategories));
  for (const auto& [key, count] : kept) column.add_categories(std::string(key));
}

std::vector<double> ConvertCategories(const TextColumn& cells, Rows rows,
                                      const v1::Column& column) {
  absl::flat_hash_map<absl::string_view, int> codes;
  for (int code = 0; code < column.categories_size(); ++code) codes[column.categories(code)] = code;
  std::vector<double> values;
  values.reserve(rows.size());
  for (const Row row : rows) {
    const auto found = codes.find(CategoryKey(cells[row]));
    values.push_back(found == codes.end() ? kGap : found->second);
  }
  return values;
}

// A handful of different values loses nothing by being read as categories.
bool HasManyValues(const TextColumn& cells, Rows rows) {
  absl::flat_hash_map<absl::string_view, bool> seen;
  return std::ranges::any_of(rows, [&](Row row) {
    seen[cells[row]] = true;
    return seen.size() > std::min(kFewCategories, rows.size() / 2);
  });
}

}  // namespace

bool Census::IsNearlyNumeric() const {
  const size_t others = texts - formatted_numbers;
  return texts > 0 && others * 10 <= numbers + texts;
}

Census TakeCensus(const TextColumn& cells, Rows rows) {
  Census census;
  for (const Row row : rows) {
    if (ParseNumber(cells[row])) {
      ++census.numbers;
    } else if (!IsGapMarker(cells[row])) {
      if (census.texts++ == 0) census.first_text = row;
      if (IsFormattedNumber(cells[row])) ++census.formatted_numbers;
    }
  }
  return census;
}

absl::StatusOr<v1::Column> InferColumn(const TextTable& text, size_t place, Rows rows,
                                       std::optional<v1::Column::Type> type) {
  const TextColumn& cells = text.columns[place];
  v1::Column column;
  column.set_name(text.names[place]);
  column.set_text_is_gap(type == v1::Column::NUMBER);
  if (!type) {
    const Census census = TakeCensus(cells, rows);
    if (census.IsNearlyNumeric() && HasManyValues(cells, rows)) {
      return BadInput(
          text.Place(census.first_text, place), ": the column looks numeric, but ",
          Quote(cells[census.first_text]),
          " is not a plain number such as -1234.5. Correct it, or "
          "list the column in a --spec under `numbers` (such cells become gaps) or `categories`");
    }
    type = census.texts == 0 && census.numbers > 0 ? v1::Column::NUMBER : v1::Column::CATEGORY;
  }
  column.set_type(*type);
  if (*type == v1::Column::CATEGORY) CollectCategories(cells, rows, column);
  return column;
}

absl::StatusOr<std::vector<double>> ConvertColumn(const TextTable& text, size_t place, Rows rows,
                                                  const v1::Column& column) {
  const TextColumn& cells = text.columns[place];
  if (column.type() == v1::Column::CATEGORY) return ConvertCategories(cells, rows, column);
  std::vector<double> values;
  values.reserve(rows.size());
  for (const Row row : rows) {
    const std::optional<double> number = ParseNumber(cells[row]);
    if (!number && !column.text_is_gap() && !IsGapMarker(cells[row])) {
      return BadInput(text.Place(row, place),
                      ": the model needs a plain number such as -1234.5 here, not ",
                      Quote(cells[row]), "; correct the cell or leave it empty");
    }
    values.push_back(number.value_or(kGap));
  }
  return values;
}

absl::StatusOr<Table> ApplySchema(const v1::Schema& schema, const TextTable& text, Rows rows) {
  Table table{.rows = rows.size()};
  for (const v1::Column& column : schema.columns()) {
    ASSIGN_OR_RETURN(const size_t place, text.Find(column.name()));
    ASSIGN_OR_RETURN(std::vector<double> values, ConvertColumn(text, place, rows, column));
    table.columns.push_back(Blob::Own(std::move(values)));
  }
  return table;
}

}  // namespace accrete
