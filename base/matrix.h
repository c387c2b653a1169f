#ifndef ACCRETE_BASE_MATRIX_H_
#define ACCRETE_BASE_MATRIX_H_

#include <cstddef>
#include <span>
#include <vector>

namespace accrete {

// Values with one row per example, stored row by row.
template <typename T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }
  std::span<T> operator[](size_t row) { return values().subspan(row * columns_, columns_); }
  std::span<const T> operator[](size_t row) const {
    return values().subspan(row * columns_, columns_);
  }

 private:
  size_t rows_ = 0;
  size_t columns_ = 0;
  std::vector<T> values_;
};

}  // namespace accrete

#endif  // ACCRETE_BASE_MATRIX_H_
