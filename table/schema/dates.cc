#include "table/schema/dates.h"

#include <re2/re2.h>

#include <array>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/time/civil_time.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/schema/numbers.h"

namespace accrete {
namespace {

constexpr size_t kLongestDate = 64;
constexpr double kDay = 86400;

// A cell's moment if the day comes first, and if the month does. Most cells have one for both.
struct Moments {
  double day_first = kGap;
  double month_first = kGap;
  std::optional<int> offset;  // Of its zone, in minutes, if it has one.
};

// NaN if there is no such day.
double Midnight(int year, int month, int day) {
  const absl::CivilDay date(year, month, day);
  if (date.month() != month || date.day() != day) return kGap;
  return static_cast<double>(date - absl::CivilDay(1970, 1, 1)) * kDay;
}

int Number(const std::string& digits) {
  int number = 0;
  return absl::SimpleAtoi(digits, &number) ? number : 0;
}

// Two digits mean 1950 to 2049.
int Year(const std::string& digits) {
  const int year = Number(digits);
  return digits.size() > 2 ? year : year + (year < 50 ? 2000 : 1900);
}

int Month(const std::string& word) {
  static constexpr std::array<absl::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (int month = 0; month < 12; ++month) {
    if (absl::StartsWith(kMonths[month], word)) return month + 1;
  }
  return Number(word);
}

// Takes a date off the lower-case `text`.
std::optional<Moments> TakeDate(re2::StringPiece& text) {
  static const RE2 weekday(R"((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)");
  static const RE2 year_first(R"((\d{4})[-/.年](\d\d?|[a-z]{3,9})[-/.月](\d\d?)日?)");
  static const RE2 compact(R"(((?:19|20)\d\d)(\d\d)(\d\d))");
  static const RE2 year_last(R"((\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}))");
  // With points it needs all six digits, or version numbers would be dates.
  static const RE2 short_year(R"((\d\d?)[-/](\d\d?)[-/](\d\d))");
  static const RE2 short_year_with_points(R"((\d\d)\.(\d\d)\.(\d\d))");
  static const RE2 day_then_name(
      R"((\d\d?)(?:st|nd|rd|th|\.)?[- /]?([a-z]{3,9})\.?,?[- /]?(\d{4}|\d\d))");
  static const RE2 name_then_day(
      R"(([a-z]{3,9})\.?[- /](\d\d?)(?:st|nd|rd|th)?(?:, ?|[- /])(\d{4}|\d\d))");
  static const RE2 year_and_month(R"(((?:19|20)\d\d)[-/](\d\d)$)");
  static const RE2 month_and_year(R"(([a-z]{3,9}|\d\d?)[- /]((?:19|20)\d\d)$)");

  static const RE2 name_and_short_year(R"(([a-z]{3,9})-(\d\d)$)");
  static const RE2 quarter(R"((\d{4})[- ]?q([1-4])$)");

  std::string year;
  std::string month;
  std::string day = "1";
  RE2::Consume(&text, weekday);
  if (RE2::Consume(&text, quarter, &year, &month)) {
    const double midnight = Midnight(Year(year), 3 * Number(month) - 2, 1);
    return Moments{midnight, midnight};
  }
  if (RE2::Consume(&text, year_first, &year, &month, &day) ||
      RE2::Consume(&text, compact, &year, &month, &day) ||
      RE2::Consume(&text, day_then_name, &day, &month, &year) ||
      RE2::Consume(&text, name_then_day, &month, &day, &year) ||
      RE2::Consume(&text, year_and_month, &year, &month) ||
      RE2::Consume(&text, month_and_year, &month, &year) ||
      RE2::Consume(&text, name_and_short_year, &month, &year)) {
    const double midnight = Midnight(Year(year), Month(month), Number(day));
    return Moments{midnight, midnight};
  }
  if (RE2::Consume(&text, year_last, &day, &month, &year) ||
      RE2::Consume(&text, short_year, &day, &month, &year) ||
      RE2::Consume(&text, short_year_with_points, &day, &month, &year)) {
    return Moments{Midnight(Year(year), Number(month), Number(day)),
                   Midnight(Year(year), Number(day), Number(month))};
  }
  return std::nullopt;
}

// Adds the time that `text` spells, or makes the moments NaN if it spells none.
void AddTime(re2::StringPiece text, Moments& moments) {
  static const RE2 clock(R"((?:t|,? +(?:at )?|:)?(\d{1,3}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)");
  static const RE2 compact(R"(t(\d\d)(\d\d)(\d\d)(?:[.,](\d+))?)");
  // A zone's abbreviation names no one offset, so such times stay as they are written.
  static const RE2 rest(
      R"( ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?(?: [a-z]{2,3}[tc])?)");
  std::string hours, minutes, seconds, fraction, half, utc, sign, zone_hours, zone_minutes;
  const bool is_time = (RE2::Consume(&text, clock, &hours, &minutes, &seconds, &fraction) ||
                        RE2::Consume(&text, compact, &hours, &minutes, &seconds, &fraction)) &&
                       RE2::FullMatch(text, rest, &half, &utc, &sign, &zone_hours, &zone_minutes) &&
                       (half.empty() || Number(hours) <= 12) && Number(minutes) < 60 &&
                       Number(seconds) <= 60;
  const int hour = half.empty() ? Number(hours) : Number(hours) % 12 + (half == "p" ? 12 : 0);
  const int offset = (sign == "-" ? -1 : 1) * (60 * Number(zone_hours) + Number(zone_minutes));
  const double time = 60 * (60 * hour + Number(minutes) - offset) + Number(seconds) +
                      ParsePlainNumber("0." + fraction).value_or(0);
  if (!is_time) {
    moments = {};
    return;
  }
  moments.day_first += time;
  moments.month_first += time;
  if (!utc.empty() || !sign.empty()) moments.offset = offset;
}

Moments ParseDate(absl::string_view cell) {
  if (cell.size() > kLongestDate) return {};
  const std::string folded = Fold(cell);
  re2::StringPiece text = folded;
  const std::optional<Moments> date = TakeDate(text);
  Moments moments = date.value_or(Moments{0, 0});
  if (!date || !text.empty()) AddTime(text, moments);
  return moments;
}

}  // namespace

DateReading ReadDates(const Cells& cells, v1::Column::DateOrder usual) {
  DateReading reading;
  std::vector<Moments> moments(cells.size());
  // The first cell that can be read only day first, only month first, and differently either way.
  std::optional<size_t> day_first, month_first, open;
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto [by_day, by_month, offset] = moments[i] = ParseDate(cells[i]);
    reading.has_zones |= offset.has_value();
    reading.has_offsets |= offset.value_or(0) != 0;
    if (std::isnan(by_day) && std::isnan(by_month)) {
      if (!IsGapMarker(cells[i])) reading.AddText(i);
      continue;
    }
    ++reading.readable;
    std::optional<size_t>& first = std::isnan(by_month) ? day_first
                                   : std::isnan(by_day) ? month_first
                                                        : open;
    if (by_day != by_month && !first) first = i;
  }

  reading.order = day_first ? v1::Column::DAY_FIRST : month_first ? v1::Column::MONTH_FIRST : usual;
  if (day_first && month_first) {
    reading.doubt = BadInput(cells.Place(*month_first), ": ", Quote(cells[*month_first]),
                             " has the month first, but ", Quote(cells[*day_first]),
                             " has the day first; write all of the column one way");
  } else if (open && reading.order == v1::Column::UNSETTLED) {
    reading.doubt = BadInput(
        cells.Place(*open), ": ", Quote(cells[*open]),
        " could have the day or the month first, and no "
        "cell settles it. Write the dates like 2021-12-31 or, for training, put this in a --spec: "
        "columns: {",
        Quote(cells.name()), ": {date_order: day_first}} (or month_first)");
  }
  for (const auto& [by_day, by_month, offset] : moments) {
    reading.values.push_back(reading.order == v1::Column::MONTH_FIRST ? by_month : by_day);
  }
  return reading;
}

}  // namespace accrete
