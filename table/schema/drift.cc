#include "table/schema/drift.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "table/schema/categories.h"
#include "table/schema/inference.h"
#include "table/schema/tensor_field.h"
#include "table/schema/typical.h"
#include "table/split/folds.h"

namespace accrete {
namespace {

constexpr size_t kMostRows = 50'000;
constexpr int kMostCategories = 16;
constexpr std::array kLevels = {0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99};

// The least changes that matter, as shares of the rows.
constexpr double kNewCategories = 0.01;
constexpr double kMoreGaps = 0.03;
constexpr double kShift = 0.15;
// Less is enough for a share whose odds have grown or shrunk fourfold.
constexpr double kSteepShift = 0.04;
constexpr double kSteepOdds = 4;

// What a sample of a column's cells holds.
struct Survey {
  double ShareUpTo(double value) const {
    return Share(std::ranges::upper_bound(numbers, value) - numbers.begin(), numbers.size());
  }
  double Quantile(double level) const {
    return numbers[static_cast<size_t>(level * static_cast<double>(numbers.size() - 1))];
  }
  static double Share(size_t count, size_t total) {
    return static_cast<double>(count) / static_cast<double>(std::max<size_t>(total, 1));
  }

  size_t rows = 0;
  size_t gaps = 0;
  std::vector<double> numbers;  // Ascending.
  std::vector<size_t> categories;
  std::vector<Row> unknown;  // Rows of the file.
};

// Other numbers have categories only on a guess, and a new value is no news.
bool HasCodes(const v1::Column& column) {
  return !column.categories().empty() &&
         (column.type() == v1::Column::CATEGORY ||
          (column.type() == v1::Column::NUMBER && IsKeyName(column.name())));
}

Survey TakeSurvey(const v1::Column& column, const Cells& cells, std::span<const Blob> fields) {
  const bool is_number = column.type() == v1::Column::NUMBER;
  const bool has_values = is_number || column.type() == v1::Column::DATE;
  const bool has_codes = HasCodes(column);
  const Table table{.fields = {fields.begin(), fields.end()}};
  Survey survey;
  if (has_codes) survey.categories.resize(std::min(column.categories_size(), kMostCategories));
  for (const Row i : SampleRows(RowRange(0, cells.size()), kMostRows, /*seed=*/0)) {
    ++survey.rows;
    const double value = has_values ? fields.front().As<double>()[i] : 0;
    if (IsTensor(column.type()) ? table.Tokens(0, i).empty()
        : has_values            ? std::isnan(value)
                                : cells[i].empty()) {
      ++survey.gaps;
      continue;
    }
    // Later rows are meant to have later dates.
    if (is_number && !has_codes) survey.numbers.push_back(value);
    if (!has_codes) continue;
    const double code = fields.back().As<double>()[i];
    if (std::isnan(code)) survey.unknown.push_back(cells.rows[i]);
    if (code < static_cast<double>(survey.categories.size()))
      ++survey.categories[static_cast<size_t>(code)];
  }
  std::ranges::sort(survey.numbers);
  return survey;
}

// The share of fresh rows that will have none of the categories, after Good and Turing: that of
// the training rows whose category would not be listed without them.
double ExpectUnknown(const v1::Column& column, const Cells& cells, std::span<const double> codes) {
  std::vector<size_t> counts(column.categories_size());
  size_t unknown = 0;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (!cells[i].empty())
      ++(std::isnan(codes[i]) ? unknown : counts[static_cast<size_t>(codes[i])]);
  }
  const size_t fewest_listed = unknown > 0 ? 2 : 1;
  return Survey::Share(unknown + fewest_listed * std::ranges::count(counts, fewest_listed),
                       codes.size());
}

// Whether two shares of so many rows differ by more than chance would have them in one case of
// 20,000, by Chernoff's bound.
bool IsBeyondChance(double now, size_t rows, double then, size_t training_rows) {
  constexpr double kLeastEvidence = 10;
  if (rows == 0 || training_rows == 0) return false;
  const double trace = 0.5 / static_cast<double>(training_rows + 1);
  then = std::clamp(then, trace, 1 - trace);
  const auto term = [](double share, double expected) {
    return share > 0 ? share * std::log(share / expected) : 0;
  };
  const double draws = 1 / (1 / static_cast<double>(rows) + 1 / static_cast<double>(training_rows));
  return draws * (term(now, then) + term(1 - now, 1 - then)) > kLeastEvidence;
}

bool HasShifted(double now, size_t rows, double then, size_t training_rows) {
  const auto [low, high] = std::minmax(now, then);
  const bool is_steep = high * (1 - low) >= kSteepOdds * low * (1 - high);
  return high - low >= (is_steep ? kSteepShift : kShift) &&
         IsBeyondChance(now, rows, then, training_rows);
}

std::string Percent(double share) {
  if (share == 0) return "none";
  return share < 0.095 ? absl::StrFormat("%.2g%%", 100 * share)
                       : absl::StrFormat("%.0f%%", 100 * share);
}

std::string Number(double value) { return absl::StrFormat("%.7g", value); }

std::string DescribeGaps(const Survey& survey, const v1::Profile& profile) {
  const double share = Survey::Share(survey.gaps, survey.rows);
  const double before = profile.gap_share();
  const bool has_more =
      share >= before + kMoreGaps && IsBeyondChance(share, survey.rows, before, profile.rows());
  if (!has_more && !HasShifted(share, survey.rows, before, profile.rows())) return "";
  return absl::StrCat(has_more ? "more" : "fewer", " gaps, in ", Percent(share),
                      " of the rows against ", Percent(before));
}

std::string DescribeNewCategories(const Survey& survey, const v1::Column& column,
                                  const Cells& cells) {
  constexpr size_t kMostNames = 3;
  const v1::Profile& profile = column.profile();
  const double share = Survey::Share(survey.unknown.size(), survey.rows);
  const double excess = share - profile.unknown_share();
  // However few the rows, so many mean that the column may now be spelled another way.
  const bool has_tail =
      profile.unknown_share() >= kNewCategories && column.categories_size() > kMostCategories;
  const bool is_respelled = 3 * share > 1 && !has_tail;
  if (!is_respelled &&
      (excess < kNewCategories * (1 + 10 * profile.unknown_share()) ||
       !IsBeyondChance(share, survey.rows, profile.unknown_share(), profile.rows()))) {
    return "";
  }
  const std::vector<Tally> tallies = TallyCategories({cells.table, cells.column, survey.unknown});
  std::vector<std::string> names;
  for (const Tally& tally : std::span(tallies).first(std::min(tallies.size(), kMostNames)))
    names.push_back(Quote(tally.spelling));
  if (tallies.size() > kMostNames)
    names.push_back(absl::StrCat(tallies.size() - kMostNames, " more"));
  return absl::StrCat("new categories in ", Percent(share), " of the rows (",
                      absl::StrJoin(names, ", "), ")");
}

// Among the rows that have a value, so that more gaps are not told twice.
std::string DescribeShares(const Survey& survey, const v1::Column& column) {
  const v1::Profile& profile = column.profile();
  const size_t known = survey.rows - survey.gaps - survey.unknown.size();
  std::string largest;
  double most = 0;
  for (int k = 0;
       k < std::min<int64_t>(profile.category_shares_size(), std::ssize(survey.categories)); ++k) {
    const double now = Survey::Share(survey.categories[k], known);
    const double then = profile.category_shares(k);
    if (std::abs(now - then) < most || !HasShifted(now, known, then, profile.rows())) continue;
    most = std::abs(now - then);
    largest = absl::StrCat("shifted shares, with ", Quote(column.categories(k)), " at ",
                           Percent(now), " against ", Percent(then));
  }
  return largest;
}

std::string DescribeRange(const Survey& survey, const v1::Profile& profile) {
  const int count = std::min(profile.quantiles_size(), profile.shares_up_to_size());
  if (count == 0 || survey.numbers.empty()) return "";
  const auto training_rows = static_cast<size_t>(static_cast<double>(profile.rows()) *
                                                 (1 - std::clamp(profile.gap_share(), 0.0, 1.0)));
  const auto has_moved = [&](double value, double share_up_to) {
    return HasShifted(survey.ShareUpTo(value), survey.numbers.size(), share_up_to, training_rows);
  };
  const double low = profile.quantiles(0);
  const double high = profile.quantiles(count - 1);
  bool is_shifted = has_moved(std::nextafter(low, -HUGE_VAL), kLevels.front());
  for (int i = 0; i < count; ++i)
    is_shifted |= has_moved(profile.quantiles(i), profile.shares_up_to(i));
  if (!is_shifted) return "";
  if (count <= 2 && survey.Quantile(kLevels.front()) == low &&
      survey.Quantile(kLevels.back()) == high) {
    return absl::StrCat("shifted shares, with ", Number(low), " at ",
                        Percent(survey.ShareUpTo(low)), " against ",
                        Percent(profile.shares_up_to(0)));
  }
  int middle = 0;
  while (middle + 1 < count && profile.shares_up_to(middle) < 0.5) ++middle;
  return absl::StrCat("a shifted range, of ", Number(survey.Quantile(kLevels.front())), " to ",
                      Number(survey.Quantile(kLevels.back())), " (median ",
                      Number(survey.Quantile(0.5)), ") against ", Number(low), " to ", Number(high),
                      " (median ", Number(profile.quantiles(middle)), ")");
}

// Only a gross change in every channel, as when pixels ran to 255 in training and now run to 1.
std::string DescribeScale(const v1::Column& column, const Survey& survey, const Blob& field,
                          size_t rows) {
  constexpr size_t kFewestCells = 10;
  constexpr size_t kSample = 200;
  constexpr double kFactor = 10;
  if (!HasPositions(column) || survey.rows - survey.gaps < kFewestCells) return "";
  v1::Column now = column;
  MeasureMoments(field, SampleRows(RowRange(0, rows), kSample, /*seed=*/0), now);
  for (int k = 0; k < column.means_size(); ++k) {
    const auto [narrow, wide] = std::minmax({now.deviations(k), column.deviations(k)});
    if (wide < kFactor * narrow && std::abs(now.means(k) - column.means(k)) < kFactor * wide)
      return "";
  }
  return absl::StrFormat(
      "another scale, with a mean of %.3g and a deviation of %.3g against %.3g and %.3g",
      now.means(0), now.deviations(0), column.means(0), column.deviations(0));
}

}  // namespace

v1::Profile MeasureProfile(const v1::Column& column, const Cells& cells,
                           std::span<const Blob> fields) {
  const Survey survey = TakeSurvey(column, cells, fields);
  v1::Profile profile;
  profile.set_rows(survey.rows);
  profile.set_gap_share(Survey::Share(survey.gaps, survey.rows));
  if (HasCodes(column))
    profile.set_unknown_share(ExpectUnknown(column, cells, fields.back().As<double>()));
  for (const size_t count : survey.categories) {
    profile.add_category_shares(static_cast<float>(
        Survey::Share(count, survey.rows - survey.gaps - survey.unknown.size())));
  }
  for (const double value : MeasureTypical(column, fields)) profile.add_typical(value);
  if (survey.numbers.empty()) return profile;
  for (const double level : kLevels) {
    const double quantile = survey.Quantile(level);
    if (std::ranges::count(profile.quantiles(), quantile) > 0) continue;
    profile.add_quantiles(quantile);
    profile.add_shares_up_to(static_cast<float>(survey.ShareUpTo(quantile)));
  }
  return profile;
}

std::string DescribeDrift(const v1::Column& column, const Cells& cells,
                          std::span<const Blob> fields) {
  const Survey survey = TakeSurvey(column, cells, fields);
  std::vector<std::string> changes = {
      DescribeNewCategories(survey, column, cells), DescribeGaps(survey, column.profile()),
      DescribeShares(survey, column), DescribeRange(survey, column.profile()),
      IsTensor(column.type()) ? DescribeScale(column, survey, fields.front(), cells.size()) : ""};
  std::erase(changes, "");
  return changes.empty()
             ? ""
             : absl::StrCat(Quote(column.name()), " has ", absl::StrJoin(changes, "; "));
}

std::optional<std::string> ListDrift(const std::string& file, std::vector<std::string> lines) {
  constexpr size_t kMostLines = 20;
  std::erase(lines, "");
  const size_t count = lines.size();
  if (count == 0) return std::nullopt;
  lines.resize(std::min(count, kMostLines));
  if (count > kMostLines) lines.push_back(absl::StrCat("and ", count - kMostLines, " more"));
  return absl::StrCat(file, ": Drift from the training rows in ", Count(count, "column"), ":\n  ",
                      absl::StrJoin(lines, "\n  "));
}

}  // namespace accrete
