#include "table/schema/typical.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "table/schema/convert.h"
#include "table/split/folds.h"
#include "table/tensor.h"

namespace accrete {
namespace {

bool GoesByCode(const v1::Column& column) {
  return column.type() == v1::Column::CATEGORY || column.type() == v1::Column::TEXT;
}

// A model file could hold anything.
bool IsValueOf(const v1::Column& column, double value) {
  constexpr double kFarthestMoment = 1e12;
  if (GoesByCode(column)) return value >= 0 && value < column.categories_size();
  return column.type() != v1::Column::DATE || std::abs(value) < kFarthestMoment;
}

}  // namespace

std::vector<double> MeasureTypical(const v1::Column& column, std::span<const Blob> fields) {
  constexpr size_t kMostRows = 10'000;
  if (IsTensor(column.type()) || (GoesByCode(column) && column.categories().empty())) return {};
  const auto cells = (GoesByCode(column) ? fields.back() : fields.front()).As<double>();
  std::vector<double> values;
  for (const Row row : SampleRows(RowRange(0, cells.size()), kMostRows, /*seed=*/0))
    values.push_back(cells[row]);
  std::ranges::sort(values.begin(), std::partition(values.begin(), values.end(), [](double value) {
                      return !std::isnan(value);
                    }));
  std::vector<double> typical;
  for (size_t i = 0; i < kTypicalCells && !values.empty(); ++i)
    typical.push_back(values[(2 * i + 1) * values.size() / kTypicalCells / 2]);
  return typical;
}

std::vector<double> TypicalValues(const v1::Column& column) {
  std::vector<double> values;
  for (const double value : column.profile().typical())
    values.push_back(IsValueOf(column, value) ? value : kGap);
  values.resize(kTypicalCells, kGap);
  return values;
}

std::vector<int> CommonCategories(const v1::Column& column, int most) {
  constexpr double kFewestRows = 5;
  const v1::Profile& profile = column.profile();
  const double listed_rows = static_cast<double>(profile.rows()) * (1 - profile.gap_share()) *
                             (1 - profile.unknown_share());
  std::vector<int> codes;
  for (int k = 0; k < std::min({column.categories_size(), profile.category_shares_size(), most});
       ++k) {
    if (!column.categories(k).empty() &&
        profile.category_shares(k) * listed_rows >= kFewestRows - 0.5)
      codes.push_back(k);
  }
  return codes;
}

std::vector<Blob> FieldsFromValues(const v1::Column& column, std::vector<double> values) {
  if (IsTensor(column.type()))
    return {Blob::Own(std::vector(values.size() + 1, static_cast<uint32_t>(values.size() + 1)))};
  if (column.type() == v1::Column::CATEGORY)
    return std::vector(column.categories().empty() ? 0 : 1, Blob::Own(std::move(values)));
  TextTable text{.names = {column.name()}, .columns = {{}}};
  for (const double value : values) {
    const bool has_text = GoesByCode(column) && !std::isnan(value);
    text.columns[0].Append(has_text ? column.categories(static_cast<int>(value)) : "");
  }
  const std::vector<Row> rows = RowRange(0, values.size());
  // It fails only on gigabytes of text.
  return *MakeFields(column, {text, 0, rows}, std::move(values));
}

}  // namespace accrete
