#include "table/schema/convert.h"

#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "base/status.h"
#include "base/text.h"
#include "table/schema/categories.h"
#include "table/schema/tokens.h"

namespace accrete {
namespace {

void AddCalendar(std::span<const double> moments, std::vector<Blob>& fields) {
  std::array<std::vector<double>, 5> parts;
  for (std::vector<double>& part : parts) part.assign(moments.size(), kGap);
  for (size_t i = 0; i < moments.size(); ++i) {
    if (std::isnan(moments[i])) continue;
    const absl::CivilSecond time =
        absl::CivilSecond(1970) + static_cast<int64_t>(std::floor(moments[i]));
    parts[0][i] = absl::GetYearDay(time);
    parts[1][i] = time.day();
    parts[2][i] = time.hour() + time.minute() / 60.0;
    parts[3][i] = time.month() - 1;
    parts[4][i] = static_cast<int>(absl::GetWeekday(time));
  }
  for (std::vector<double>& part : parts) fields.push_back(Blob::Own(std::move(part)));
}

absl::Status AddText(const Cells& cells, std::vector<Blob>& fields) {
  std::vector<double> lengths(cells.size());
  std::vector<uint32_t> packed(cells.size() + 1);
  packed[0] = packed.size();
  for (size_t i = 0; i < cells.size(); ++i) {
    lengths[i] = static_cast<double>(CountCharacters(cells[i]));
    const std::vector<uint32_t> tokens = Tokenize(cells[i]);
    packed.insert(packed.end(), tokens.begin(), tokens.end());
    if (packed.size() > UINT32_MAX)
      return BadInput(cells.Place(i), ": the column has too much text; use a sample of the rows");
    packed[i + 1] = packed.size();
  }
  fields.push_back(Blob::Own(std::move(lengths)));
  fields.push_back(Blob::Own(std::move(packed)));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Blob>> MakeFields(const v1::Column& column, const Cells& cells,
                                             std::vector<double> values) {
  std::vector<Blob> fields;
  const Blob read = Blob::Own(std::move(values));
  if (column.type() == v1::Column::NUMBER || column.type() == v1::Column::DATE)
    fields.push_back(read);
  if (column.type() == v1::Column::DATE) AddCalendar(read.As<double>(), fields);
  if (column.type() == v1::Column::TEXT) RETURN_IF_ERROR(AddText(cells, fields));
  if (column.categories().empty()) return fields;

  const CategoryIndex index(column.categories());
  std::vector<double> codes(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const double number = column.type() == v1::Column::NUMBER ? read.As<double>()[i] : kGap;
    codes[i] = std::isnan(number) ? index.Find(cells[i]) : index.Find(CodeSpelling(number));
  }
  fields.push_back(Blob::Own(std::move(codes)));
  return fields;
}

std::string CodeSpelling(double value) { return absl::StrFormat("%.17g", value); }

}  // namespace accrete
