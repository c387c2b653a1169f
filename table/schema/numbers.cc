#include "table/schema/numbers.h"

#include <fast_float/fast_float.h>
#include <unicode/uchar.h>
#include <unicode/ucurr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/unicode.h"

namespace accrete {
namespace {

constexpr size_t kLongestQuantity = 64;
constexpr size_t kLongestUnit = 8;

size_t CountDigits(absl::string_view text) {
  return std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
}

absl::string_view Take(absl::string_view& text, size_t length) {
  const absl::string_view taken = text.substr(0, length);
  text.remove_prefix(length);
  return taken;
}

bool TakeMinus(absl::string_view& text) {
  return absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "−");
}

bool TakeGroupSeparator(absl::string_view& text, char mark) {
  for (const absl::string_view separator :
       {mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"}) {
    if (absl::StartsWith(text, separator) && CountDigits(text.substr(separator.size())) > 0) {
      return absl::ConsumePrefix(&text, separator);
    }
  }
  return false;
}

// Takes the digits, decimals and exponent off `text`, and spells them plainly. Empty if malformed.
std::string TakeMagnitude(absl::string_view& text, char mark) {
  std::string plain(Take(text, CountDigits(text)));
  // Groups have three digits; in India those before the last have two.
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  size_t group = 3;
  while (may_group && TakeGroupSeparator(text, mark)) {
    group = CountDigits(text);
    if (group != 2 && group != 3) return "";
    absl::StrAppend(&plain, Take(text, group));
  }
  if (group != 3) return "";
  if (absl::ConsumePrefix(&text, {&mark, 1}))
    absl::StrAppend(&plain, ".", Take(text, CountDigits(text)));
  if (text.size() > 1 && absl::ascii_tolower(text[0]) == 'e') {
    const size_t sign = text[1] == '+' || text[1] == '-' ? 1 : 0;
    if (const size_t digits = CountDigits(text.substr(1 + sign)))
      absl::StrAppend(&plain, Take(text, 1 + sign + digits));
  }
  return plain;
}

bool IsUnit(absl::string_view unit) {
  const auto fits = [](char byte) {
    return !absl::ascii_isascii(byte) || absl::ascii_isalpha(byte) || byte == '/';
  };
  return unit == "%" || (unit.size() <= kLongestUnit && std::ranges::all_of(unit, fits));
}

// One sign may stand outside or inside the currency, after the number, or as brackets. Returns
// whether it is a minus.
bool TakeSign(absl::string_view& before, absl::string_view& after) {
  const bool brackets = absl::EndsWith(after, ")") &&
                        (absl::ConsumePrefix(&before, "(") || absl::ConsumeSuffix(&before, "("));
  if (brackets) after.remove_suffix(1);
  const bool negative = brackets || TakeMinus(before) || absl::ConsumeSuffix(&before, "-") ||
                        absl::ConsumeSuffix(&before, "−") || TakeMinus(after) ||
                        absl::ConsumeSuffix(&after, "-");
  if (!negative) absl::ConsumePrefix(&before, "+");
  before = Trim(before);
  after = Trim(after);
  return negative;
}

// A unit could not point into the folded text, so such a number must have none.
std::optional<Quantity> ParseFullWidth(absl::string_view cell, char mark) {
  const std::string folded = IsAscii(cell) ? "" : Fold(cell);
  if (folded.empty() || !IsAscii(folded)) return std::nullopt;
  const std::optional<Quantity> quantity = ParseQuantity(folded, mark);
  return quantity && quantity->unit.empty() ? std::optional(Quantity{quantity->value})
                                            : std::nullopt;
}

}  // namespace

std::optional<double> ParsePlainNumber(absl::string_view cell) {
  if (absl::ConsumePrefix(&cell, "+") && absl::StartsWith(cell, "-")) return std::nullopt;
  double value = 0;
  const auto [end, error] = fast_float::from_chars(cell.begin(), cell.end(), value);
  if (error != std::errc() || end != cell.end() || std::isnan(value)) return std::nullopt;
  return value;
}

bool IsGapMarker(absl::string_view cell) {
  static constexpr auto kMarkers = std::to_array<absl::string_view>(
      {"",    "na",      "n/a",     "n.a.",    "<na>",  "nan",   "nat",    "null",  "none",
       "nil", "missing", "unknown", "?",       "-",     "--",    "–",      "—",     ".",
       "\\n", "#n/a",    "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"});
  return std::ranges::any_of(kMarkers, [&](absl::string_view marker) {
    return cell.size() == marker.size() && absl::EqualsIgnoreCase(cell, marker);
  });
}

bool IsCurrency(absl::string_view unit) {
  if (unit.size() == 3 && std::ranges::all_of(unit, absl::ascii_isupper)) {
    const std::u16string code(unit.begin(), unit.end());
    UErrorCode error = U_ZERO_ERROR;
    constexpr UDate kYear2020 = 1.58e12;
    return ucurr_isAvailable(code.c_str(), kYear2020, U_DATE_MAX, &error) != 0;
  }
  if (unit == "kr" || unit == "kr." || unit == "zł" || unit == "Kč" || unit == "Rs" ||
      unit == "Rs.")
    return true;
  while (!unit.empty() && absl::ascii_isupper(unit[0])) unit.remove_prefix(1);
  return !unit.empty() &&
         u_charType(static_cast<UChar32>(TakeCharacter(unit))) == U_CURRENCY_SYMBOL && unit.empty();
}

std::optional<Quantity> ParseQuantity(absl::string_view cell, char mark) {
  if (const std::optional<double> plain = ParsePlainNumber(cell);
      plain && (mark == '.' || !absl::StrContains(cell, '.'))) {
    return Quantity{*plain};
  }
  if (cell.size() > kLongestQuantity) return std::nullopt;

  const char* digits = std::ranges::find_if(cell, absl::ascii_isdigit);
  if (digits == cell.end()) return ParseFullWidth(cell, mark);
  // A mark before the first digit starts the number, unless it ends an abbreviation.
  if (digits != cell.begin() && digits[-1] == mark &&
      (digits - 1 == cell.begin() || !absl::ascii_isalpha(digits[-2])))
    --digits;
  absl::string_view after = cell;
  absl::string_view before = Trim(Take(after, digits - cell.begin()));
  std::string plain = TakeMagnitude(after, mark);
  after = Trim(after);

  const bool negative = TakeSign(before, after);
  Quantity quantity{.unit = before.empty() ? after : before};
  quantity.is_money = IsCurrency(quantity.unit);
  if (before.empty() ? !quantity.is_money && !IsUnit(after) : !quantity.is_money || !after.empty())
    return std::nullopt;
  // Moving the exponent gives the very double that the fraction, written out, would.
  const bool shift = after == "%" && plain.find_first_of("eE") == std::string::npos;
  const std::optional<double> value = ParsePlainNumber(shift ? plain + "e-2" : plain);
  if (!value) return std::nullopt;
  quantity.value = (negative ? -*value : *value) / (after == "%" && !shift ? 100 : 1);
  return quantity;
}

}  // namespace accrete
