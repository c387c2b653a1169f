#ifndef ACCRETE_SUBNETWORKS_TRAINING_BATCHES_H_
#define ACCRETE_SUBNETWORKS_TRAINING_BATCHES_H_

#include <cstdint>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "table/table.h"

namespace accrete {

// The rows of each step. They depend only on its number, so a run that is resumed or replicated has
// the same ones. Every batch is full: rows left over from an epoch get their turn in later ones.
class Batches {
 public:
  // `size` is from 1 to `rows`.
  Batches(size_t rows, size_t size, uint64_t seed) : order_(rows), size_(size), seed_(seed) {}

  size_t size() const { return size_; }
  int64_t per_epoch() const { return static_cast<int64_t>(order_.size() / size_); }

  // Valid until the next call.
  Rows Of(int64_t step) {
    if (step / per_epoch() != epoch_) {
      epoch_ = step / per_epoch();
      std::iota(order_.begin(), order_.end(), 0);
      Random(DeriveSeed(seed_, epoch_)).Shuffle(order_);
    }
    return Rows(order_).subspan(step % per_epoch() * size_, size_);
  }

 private:
  std::vector<Row> order_;
  size_t size_;
  uint64_t seed_;
  int64_t epoch_ = -1;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_BATCHES_H_
