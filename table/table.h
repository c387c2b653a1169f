#ifndef ACCRETE_TABLE_TABLE_H_
#define ACCRETE_TABLE_TABLE_H_

#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "base/blob.h"

namespace accrete {

using Row = uint32_t;
using Rows = std::span<const Row>;

inline constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

// The fields of a schema (see fields.h), for some rows.
struct Table {
  // A number or a category's code for each row. NaN is a gap, or a category that the schema lacks.
  std::span<const double> operator[](size_t field) const { return fields[field].As<double>(); }

  // A field of tokens holds the place at which each row's start, the place at which the last row's
  // end, and then the tokens. A field of tensors holds its cells' words (see tensor.h) in the same
  // way.
  std::span<const uint32_t> Tokens(size_t field, Row row) const {
    const std::span<const uint32_t> words = fields[field].As<uint32_t>();
    return words.subspan(words[row], words[row + 1] - words[row]);
  }

  size_t rows = 0;
  std::vector<Blob> fields;
};

inline std::vector<Row> RowRange(size_t begin, size_t end) {
  std::vector<Row> rows(end - begin);
  std::iota(rows.begin(), rows.end(), begin);
  return rows;
}

template <typename T>
std::vector<T> Joined(std::span<const T> first, std::span<const T> second) {
  std::vector<T> joined(first.begin(), first.end());
  joined.insert(joined.end(), second.begin(), second.end());
  return joined;
}

// One row's. A head has one, which is a number or a class's place, or a 1 or a 0 for each tag.
// Those of several heads stand in a row, and are gaps where the row lacks that head's.
using Labels = std::span<const double>;

// What each row should predict, and how much it counts.
struct Targets {
  Targets Select(Rows rows) const {
    Targets selected{.units_are_times = units_are_times, .width = width};
    for (const Row row : rows) {
      for (const double label : of(row)) selected.labels.push_back(label);
      selected.weights.push_back(weights[row]);
      selected.units.push_back(unit(row));
    }
    return selected;
  }

  size_t size() const { return labels.size() / width; }
  Labels of(size_t row) const { return Labels(labels).subspan(row * width, width); }
  uint32_t unit(size_t row) const { return units.empty() ? row : units[row]; }

  std::vector<double> labels;   // Row by row.
  std::vector<double> weights;  // Positive, with a mean of 1.
  // Rows of one unit, a group or a set of duplicates, give each other's labels away, so no split
  // parts them. Empty if each row is a unit.
  std::vector<uint32_t> units;
  // Units count up with time, and a row may be judged only by what came before it.
  bool units_are_times = false;
  size_t width = 1;  // Labels for each row.
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_TABLE_H_
