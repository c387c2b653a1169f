#ifndef ACCRETE_TABLE_READ_IN_ORDER_H_
#define ACCRETE_TABLE_READ_IN_ORDER_H_

#include <tbb/parallel_for.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "base/status.h"

namespace accrete {

// Makes items in parallel, a few at a time, and hands them over in order up to the first error.
template <typename Item>
absl::Status MakeInOrder(size_t count, const std::function<absl::StatusOr<Item>(size_t)>& make,
                         const std::function<absl::Status(const Item&)>& take) {
  constexpr size_t kBlock = 128;
  for (size_t first = 0; first < count; first += kBlock) {
    std::vector<absl::StatusOr<Item>> block(std::min(kBlock, count - first));
    tbb::parallel_for(size_t{0}, block.size(), [&](size_t i) { block[i] = make(first + i); });
    for (const absl::StatusOr<Item>& item : block)
      RETURN_IF_ERROR(item.ok() ? take(*item) : item.status());
  }
  return absl::OkStatus();
}

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_IN_ORDER_H_
