#include "table/split/units.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/random.h"

namespace accrete {
namespace {

// Equal for all gaps, and for 0 and -0.
uint64_t Bits(double value) { return std::isnan(value) ? 1 : std::bit_cast<uint64_t>(value + 0.0); }

}  // namespace

std::vector<Row> FindDuplicates(const Table& table, const std::vector<bool>& has_words) {
  // Two different rows whose 64-bit hashes collide would only share a fold.
  std::vector<uint64_t> hashes(table.rows);
  const auto mix = [&](Row row, uint64_t bits) { hashes[row] = Random(hashes[row] ^ bits).Next(); };
  for (size_t field = 0; field < table.fields.size(); ++field) {
    const std::span<const double> values = table[field];
    for (Row row = 0; row < table.rows; ++row) {
      if (!has_words[field]) {
        mix(row, Bits(values[row]));
        continue;
      }
      for (const uint32_t token : table.Tokens(field, row)) mix(row, token);
    }
  }
  absl::flat_hash_map<uint64_t, Row> firsts(table.rows);
  std::vector<Row> units(table.rows);
  for (Row row = 0; row < table.rows; ++row)
    units[row] = firsts.emplace(hashes[row], row).first->second;
  return units;
}

bool RepeatsAreNatural(const Table& table, const std::vector<bool>& has_words, Rows duplicates) {
  constexpr size_t kFewRows = 20;
  const size_t different = CountUnits(duplicates);
  if (2 * different > table.rows) return false;
  double possible = 1;
  bool measured = false;  // Many different fractions: such values do not recur by chance.
  for (size_t field = 0; field < table.fields.size(); ++field) {
    if (has_words[field]) return false;
    absl::flat_hash_set<uint64_t> values;
    bool fractions = false;
    for (const double value : table[field]) {
      values.insert(Bits(value));
      fractions |= value - std::floor(value) > 0;
    }
    possible *= static_cast<double>(values.size());
    measured |= fractions && values.size() > kFewRows;
  }
  return !measured && (different <= kFewRows || possible <= 4 * static_cast<double>(table.rows));
}

std::vector<Row> MergeUnits(Rows left, Rows right) {
  std::vector<Row> parents(left.begin(), left.end());
  const auto root = [&](Row row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  for (Row row = 0; row < parents.size(); ++row) {
    const Row own = root(row);
    const Row other = root(right[row]);
    parents[std::max(own, other)] = std::min(own, other);
  }
  for (Row row = 0; row < parents.size(); ++row) parents[row] = root(row);
  return parents;
}

size_t CountUnits(Rows units) {
  size_t count = 0;
  for (Row row = 0; row < units.size(); ++row) count += units[row] == row ? 1 : 0;
  return count;
}

}  // namespace accrete
