#include "table/schema/cells.h"

#include <fast_float/fast_float.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace accrete {

std::optional<double> ParseNumber(absl::string_view cell) {
  if (absl::ConsumePrefix(&cell, "+") && absl::StartsWith(cell, "-")) return std::nullopt;
  double value = 0;
  const auto [end, error] = fast_float::from_chars(cell.begin(), cell.end(), value);
  if (error != std::errc() || end != cell.end() || std::isnan(value)) return std::nullopt;
  return value;
}

bool IsGapMarker(absl::string_view cell) {
  static constexpr auto kMarkers = std::to_array<absl::string_view>(
      {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing", "?", "-", ".", "\\n"});
  return std::ranges::any_of(
      kMarkers, [&](absl::string_view marker) { return absl::EqualsIgnoreCase(cell, marker); });
}

bool IsFormattedNumber(absl::string_view cell) {
  constexpr std::u32string_view kDressing = U".,'’%()+−";
  bool has_digit = false;
  for (size_t offset = 0; offset < cell.size();) {
    UChar32 letter = 0;
    U8_NEXT(cell.data(), offset, cell.size(), letter);
    const bool is_digit = letter >= '0' && letter <= '9';
    // A hyphen after a digit makes a date, a range or a telephone number.
    const bool fits = is_digit || (letter == '-' && !has_digit) || u_isUWhiteSpace(letter) != 0 ||
                      u_charType(letter) == U_CURRENCY_SYMBOL ||
                      kDressing.find(letter) != std::u32string_view::npos;
    if (!fits) return false;
    has_digit |= is_digit;
  }
  // So do several points and no comma: a date, a version or an address.
  return has_digit && (std::ranges::count(cell, '.') < 2 || absl::StrContains(cell, ','));
}

absl::string_view CategoryKey(absl::string_view cell) {
  absl::string_view whole = cell;
  const bool is_code = absl::ConsumeSuffix(&whole, ".0") && !whole.empty() &&
                       std::ranges::all_of(absl::StripPrefix(whole, "-"), absl::ascii_isdigit);
  return is_code ? whole : cell;
}

}  // namespace accrete
