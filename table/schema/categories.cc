#include "table/schema/categories.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"

namespace accrete {
namespace {

bool IsDigits(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

absl::string_view WithoutZeros(absl::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

}  // namespace

std::string CategoryKey(absl::string_view cell) {
  if (absl::EqualsIgnoreCase(cell, "true") || absl::EqualsIgnoreCase(cell, "false"))
    return absl::AsciiStrToLower(cell);
  const size_t mark = std::min(cell.find_first_of(".,"), cell.size());
  const absl::string_view whole = cell.substr(0, mark);
  // Three zeros may be thousands.
  const bool has_zero =
      mark < cell.size() && (cell.substr(mark + 1) == "0" || cell.substr(mark + 1) == "00");
  return Normalize(has_zero && IsDigits(absl::StripPrefix(whole, "-")) ? whole : cell);
}

std::string LooseCategoryKey(absl::string_view cell) {
  std::string key = Fold(CategoryKey(cell));
  if (key == "true" || key == "false") return key == "true" ? "1" : "0";
  if (IsDigits(key)) return std::string(WithoutZeros(key));
  std::ranges::replace(key, ',', '.');
  return key;
}

bool IsPaddedCode(absl::string_view cell) {
  return cell.size() > 1 && cell[0] == '0' && IsDigits(cell);
}

std::vector<Tally> TallyCategories(const Cells& cells) {
  std::vector<Tally> tallies;
  absl::flat_hash_map<absl::string_view, size_t> by_spelling;
  absl::flat_hash_map<std::string, size_t> by_key;
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto [entry, is_new] = by_spelling.emplace(cells[i], 0);
    if (is_new) {
      std::string key = CategoryKey(cells[i]);
      entry->second = by_key.emplace(key, tallies.size()).first->second;
      if (entry->second == tallies.size())
        tallies.push_back({std::move(key), std::string(cells[i])});
    }
    ++tallies[entry->second].count;
  }
  std::ranges::sort(tallies, [](const Tally& left, const Tally& right) {
    return std::tie(right.count, left.key) < std::tie(left.count, right.key);
  });
  return tallies;
}

CategoryIndex::CategoryIndex(const google::protobuf::RepeatedPtrField<std::string>& categories) {
  for (int code = 0; code < categories.size(); ++code) {
    codes_[CategoryKey(categories[code])] = code;
    const auto [entry, is_new] = loose_codes_.emplace(LooseCategoryKey(categories[code]), code);
    if (!is_new) entry->second = kGap;
  }
}

double CategoryIndex::Find(absl::string_view cell) const {
  if (const auto found = codes_.find(CategoryKey(cell)); found != codes_.end())
    return found->second;
  const auto found = loose_codes_.find(LooseCategoryKey(cell));
  return found == loose_codes_.end() ? kGap : found->second;
}

absl::StatusOr<int> FindClass(const v1::Head& head, const std::string& name) {
  const double code = CategoryIndex(head.classes()).Find(name);
  if (!std::isnan(code)) return static_cast<int>(code);
  const std::vector<std::string> classes(head.classes().begin(), head.classes().end());
  return BadInput("the label ", Quote(head.name()), " has no class ", Quote(name),
                  "; the nearest are ", NearestNames(name, classes));
}

}  // namespace accrete
