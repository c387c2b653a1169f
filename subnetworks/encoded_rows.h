#ifndef ACCRETE_SUBNETWORKS_ENCODED_ROWS_H_
#define ACCRETE_SUBNETWORKS_ENCODED_ROWS_H_

#include <span>

#include "base/matrix.h"

namespace accrete {

// Some rows of a table as a model's features see them. All of it is borrowed.
struct EncodedRows {
  const float* feature(int index) const { return values[places[index]].data(); }

  // A row for each place, with a column for each example and more up to a whole vector.
  const Matrix<float>& values;
  std::span<const int> places;  // Of each value of the model's features.
  size_t count = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_ENCODED_ROWS_H_
