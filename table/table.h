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

// Typed columns in the order of a schema. Every cell is a double: a number or a category's code.
// NaN is a gap among numbers, and a category that the schema lacks.
struct Table {
  std::span<const double> operator[](size_t column) const { return columns[column].As<double>(); }

  size_t rows = 0;
  std::vector<Blob> columns;
};

inline std::vector<Row> RowRange(size_t begin, size_t end) {
  std::vector<Row> rows(end - begin);
  std::iota(rows.begin(), rows.end(), begin);
  return rows;
}

// What each row should predict, and how much it counts.
struct Targets {
  Targets Select(Rows rows) const {
    Targets selected;
    for (const Row row : rows) {
      selected.labels.push_back(labels[row]);
      selected.weights.push_back(weights[row]);
    }
    return selected;
  }
  size_t size() const { return labels.size(); }

  std::vector<double> labels;   // A number, or a class's place in the head.
  std::vector<double> weights;  // Positive, with a mean of 1 over the whole table.
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_TABLE_H_
