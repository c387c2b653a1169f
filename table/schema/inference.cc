#include "table/schema/inference.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "table/schema/categories.h"
#include "table/schema/convert.h"
#include "table/schema/dates.h"
#include "table/schema/numbers.h"

namespace accrete {
namespace {

constexpr size_t kMostCategories = 10'000;
// So few values lose nothing by being read as categories, and all of them are kept.
constexpr size_t kFewValues = 32;

// Whether evenly spaced cells hold text and nothing that `read` can read. This saves reading every
// column in vain as dates and as numbers.
template <typename Reader>
bool IsAllText(const Cells& cells, Reader read) {
  constexpr size_t kRows = 500;
  std::vector<Row> sample;
  for (size_t i = 0; i < cells.size(); i += 1 + cells.size() / kRows)
    sample.push_back(cells.rows[i]);
  const auto reading = read({cells.table, cells.column, sample});
  return reading.readable == 0 && reading.texts > 0;
}

bool HasManyValues(const Reading& reading) {
  const size_t many = std::clamp<size_t>(reading.readable / 2, 5, kFewValues);
  std::set<double> seen;
  return std::ranges::any_of(reading.values, [&](double value) {
    if (!std::isnan(value)) seen.insert(value);
    return seen.size() > many;
  });
}

// Whether the texts are rare, or a few words that stand for a gap, such as "not asked".
bool TextsAreBlemishes(const Reading& reading, const Cells& cells) {
  if (reading.texts * 9 <= reading.readable) return true;
  std::set<absl::string_view> words;
  for (size_t i = 0; i < cells.size() && words.size() <= 3; ++i) {
    if (std::isnan(reading.values[i]) && !IsGapMarker(cells[i])) words.insert(cells[i]);
  }
  return words.size() <= 3;
}

bool Convinces(const Reading& reading, const Cells& cells) {
  return reading.readable > 0 &&
         (reading.texts == 0 || (HasManyValues(reading) && TextsAreBlemishes(reading, cells)));
}

// Leading zeros mark codes, except in two digits, which are more often a month or an hour.
// So do digits that differ only beyond a double's precision.
bool HasCodeSpellings(const Cells& cells, const Reading& reading) {
  constexpr double kExact = 0x1p53;
  absl::flat_hash_map<double, absl::string_view> spellings;
  size_t collisions = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    const absl::string_view cell = cells[i];
    if (cell.size() > 2 && IsPaddedCode(cell)) return true;
    if (reading.values[i] > kExact && std::ranges::all_of(cell, absl::ascii_isdigit)) {
      collisions += spellings.emplace(reading.values[i], cell).first->second == cell ? 0 : 1;
    }
  }
  return 10 * collisions > cells.size();
}

// "<5" and ">100", or "refused" and "not asked", are all gaps but do not mean the same.
void ListKindsOfGap(const Cells& cells, const Reading& reading, v1::Column& column) {
  std::vector<Row> gaps;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (std::isnan(reading.values[i])) gaps.push_back(cells.rows[i]);
  }
  std::vector<Tally> kinds = TallyCategories({cells.table, cells.column, gaps});
  std::erase_if(kinds, [](const Tally& kind) { return kind.count < 3; });
  for (size_t i = 0; kinds.size() > 1 && i < std::min(kinds.size(), kFewValues); ++i)
    column.add_categories(kinds[i].key);
}

// Whole numbers that repeat may be codes, such as postcodes, whose order means nothing. If their
// name or their equal lengths suggest it, they count as categories as well as numbers.
void ListLikelyCodes(const std::vector<double>& values, v1::Column& column) {
  double least = std::numeric_limits<double>::infinity();
  double greatest = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (value < 0 || value != std::floor(value)) return;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  const bool named = IsKeyName(column.name());
  if (!named && (least < 100 || CodeSpelling(least).size() != CodeSpelling(greatest).size()))
    return;

  absl::flat_hash_map<double, size_t> counts;
  for (const double value : values) {
    if (!std::isnan(value)) ++counts[value];
    if (counts.size() > std::min(values.size() / 3, kMostCategories)) return;
  }
  if (counts.size() <= (named ? 2 : kFewValues / 2)) return;
  std::vector<std::pair<double, size_t>> ranked(counts.begin(), counts.end());
  std::ranges::sort(ranked, std::greater(),
                    [](const auto& entry) { return std::pair(entry.second, -entry.first); });
  for (const auto& [value, count] : ranked) {
    if (count > 1) column.add_categories(CodeSpelling(value));
  }
}

std::optional<Inference> TryDates(const Cells& cells, const v1::ColumnSpec& given,
                                  v1::Column column) {
  const bool forced = given.type() == v1::Column::DATE || given.has_date_order();
  const auto read = [&](const Cells& some) { return ReadDates(some, given.date_order()); };
  if (!forced && IsAllText(cells, read)) return std::nullopt;
  DateReading reading = read(cells);
  if (!forced && !Convinces(reading, cells)) return std::nullopt;
  // Eight digits can spell a date, but here they are among other numbers.
  if (!forced && reading.texts > 0 && ParsePlainNumber(cells[reading.first_text]))
    return std::nullopt;
  column.set_type(v1::Column::DATE);
  column.set_date_order(reading.order);
  column.set_has_offsets(reading.has_offsets);
  column.set_text_is_gap(reading.texts > 0);
  return Inference{std::move(column), std::move(reading)};
}

std::optional<Inference> TryNumbers(const Cells& cells, const v1::ColumnSpec& given,
                                    v1::Column column) {
  const bool forced = given.has_type() || given.has_decimal_mark();
  const auto read = [&](const Cells& some) { return ReadNumbers(some, GivenMark(given)); };
  if (!forced && IsAllText(cells, read)) return std::nullopt;
  NumberReading reading = read(cells);
  if (!forced && (!Convinces(reading, cells) || HasCodeSpellings(cells, reading)))
    return std::nullopt;
  column.set_type(v1::Column::NUMBER);
  *column.mutable_number_format() = reading.format;
  // A number or two in an otherwise empty column are too few to refuse later text on.
  column.set_text_is_gap(reading.texts > 0 ||
                         (reading.readable < 5 && 10 * reading.readable < cells.size()));
  if (!forced) ListLikelyCodes(reading.values, column);
  ListKindsOfGap(cells, reading, column);
  return Inference{std::move(column), std::move(reading)};
}

// Sentences, or values that mostly occur once and so can only be learned from their parts.
bool LooksLikeText(const std::vector<Tally>& tallies) {
  size_t cells = 0;
  size_t lone = 0;
  size_t spaces = 0;
  for (const Tally& tally : tallies) {
    if (tally.key.empty()) continue;
    cells += tally.count;
    lone += tally.count == 1 ? 1 : 0;
    spaces += tally.count * std::ranges::count(tally.key, ' ');
  }
  if (tallies.size() <= kFewValues) return lone == cells && cells > 2;
  // Names of a word or two, such as towns, have little to add once nearly all of them repeat.
  const bool are_known_names = spaces < 2 * cells && 100 * lone <= cells;
  return (spaces >= cells && !are_known_names) || 4 * lone > cells;
}

void ListCategories(const std::vector<Tally>& tallies, size_t cells, v1::Column& column) {
  const bool is_text = column.type() == v1::Column::TEXT;
  // Among many values, those seen once teach nothing, and should not end up in a model file.
  const size_t least = tallies.size() <= kFewValues && !is_text ? 1 : 2;
  size_t covered = 0;
  for (const Tally& tally : std::span(tallies).first(std::min(tallies.size(), kMostCategories))) {
    if (tally.count < least) break;
    column.add_categories(tally.key);
    covered += tally.key.empty() ? 0 : tally.count;
  }
  if (is_text && 3 * covered < cells) column.clear_categories();
}

bool Admits(TextTable::Type declared, v1::Column::Type type) {
  switch (declared) {
    case TextTable::Type::kNumber:
      return type == v1::Column::NUMBER;
    case TextTable::Type::kString:
      return type != v1::Column::NUMBER;
    case TextTable::Type::kCategory:
      return type == v1::Column::CATEGORY;
    default:
      return true;
  }
}

}  // namespace

Inference InferColumn(const Cells& cells, const v1::ColumnSpec& given) {
  v1::Column column;
  column.set_name(cells.name());
  const TextTable::Type declared = cells.table.TypeOf(cells.column);
  const auto may_be = [&](v1::Column::Type type) {
    return given.has_type() ? given.type() == type : Admits(declared, type);
  };
  if (may_be(v1::Column::DATE) && !given.has_decimal_mark()) {
    if (std::optional<Inference> dates = TryDates(cells, given, column)) return *std::move(dates);
  }
  if (may_be(v1::Column::NUMBER)) {
    if (std::optional<Inference> numbers = TryNumbers(cells, given, column))
      return *std::move(numbers);
  }
  const std::vector<Tally> tallies = TallyCategories(cells);
  const bool is_text = may_be(v1::Column::TEXT) && (given.has_type() || LooksLikeText(tallies));
  column.set_type(is_text ? v1::Column::TEXT : v1::Column::CATEGORY);
  ListCategories(tallies, cells.size(), column);
  return {std::move(column)};
}

void RelistCategories(const Cells& cells, const Reading& reading, v1::Column& column) {
  const bool had_any = !column.categories().empty();
  column.clear_categories();
  if (column.type() == v1::Column::NUMBER) {
    if (had_any) ListLikelyCodes(reading.values, column);
    ListKindsOfGap(cells, reading, column);
  } else if (column.type() != v1::Column::DATE) {
    ListCategories(TallyCategories(cells), cells.size(), column);
  }
}

bool IsKeyName(const std::string& name) {
  static const RE2 key(
      R"((?i:(^|[^a-z])(id|key|code|no|nr|uuid|zip|zipcode|postcode)$|^(index|row|unnamed: \d+)$)|[a-z](Id|ID|Code)$)");
  return RE2::PartialMatch(name, key);
}

}  // namespace accrete
