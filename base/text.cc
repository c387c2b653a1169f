#include "base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace accrete {
namespace {

constexpr size_t kLongestQuote = 60;

// Levenshtein distance, ignoring ASCII case.
size_t EditDistance(absl::string_view from, absl::string_view to) {
  std::vector<size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    size_t diagonal = costs[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(to[i]);
      const size_t best = std::min({diagonal + (same ? 0 : 1), costs[i] + 1, costs[i + 1] + 1});
      diagonal = std::exchange(costs[i + 1], best);
    }
  }
  return costs.back();
}

}  // namespace

std::string Printable(absl::string_view text) {
  std::string printable;
  while (!text.empty()) {
    // Terminals also obey U+0080 to U+009F, which take two bytes.
    const bool is_upper_control = text.size() > 1 && text[0] == '\xc2' && (text[1] & 0xe0) == 0x80;
    const absl::string_view next = text.substr(0, is_upper_control ? 2 : 1);
    printable += is_upper_control || absl::ascii_iscntrl(next[0]) ? absl::CHexEscape(next)
                                                                  : std::string(next);
    text.remove_prefix(next.size());
  }
  return printable;
}

std::string Quote(absl::string_view text) {
  size_t end = std::min(text.size(), kLongestQuote);
  while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;  // Finishes a UTF-8 character.
  return absl::StrCat("'", Printable(text.substr(0, end)), end < text.size() ? "...'" : "'");
}

std::string NearestNames(absl::string_view misspelt, std::span<const std::string> names) {
  constexpr size_t kSuggestions = 3;
  std::vector<std::pair<double, absl::string_view>> ranked;
  misspelt = misspelt.substr(0, kLongestQuote);
  for (const absl::string_view name : names) {
    const absl::string_view start = name.substr(0, kLongestQuote);
    // Relative to length, or short names would always be nearest.
    ranked.emplace_back(static_cast<double>(EditDistance(misspelt, start)) /
                            static_cast<double>(1 + std::max(misspelt.size(), start.size())),
                        name);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kSuggestions));
  return absl::StrJoin(ranked, ", ",
                       [](std::string* out, const auto& entry) { *out += Quote(entry.second); });
}

size_t CountCharacters(absl::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string ExactNumber(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string Count(size_t count, absl::string_view noun) {
  const absl::string_view plural = absl::EndsWith(noun, "s") ? "es" : "s";
  return absl::StrCat(count, " ", noun, count == 1 ? "" : plural);
}

}  // namespace accrete
