#ifndef ACCRETE_ENSEMBLE_REVIEW_BINS_H_
#define ACCRETE_ENSEMBLE_REVIEW_BINS_H_

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace accrete {

// Parts items, which ascend by their `key`, into `count` runs of about equal `weight`, and any that
// would span more than `widest` further. Equal keys stay together. A run has at least a few items,
// so that it tells of no single one.
template <typename Item>
std::vector<std::span<Item>> SplitIntoBins(std::span<Item> items, int count,
                                           double widest = HUGE_VAL) {
  constexpr size_t kFewestItems = 10;
  double total = 0;
  for (const Item& item : items) total += item.weight;
  std::vector<std::span<Item>> bins;
  size_t begin = 0;
  double weight = 0;
  for (size_t end = 1; end <= items.size(); ++end) {
    weight += items[end - 1].weight;
    const bool may_end = end - begin >= kFewestItems && end + kFewestItems <= items.size() &&
                         items[end].key != items[end - 1].key;
    const bool is_full = may_end && (weight * count >= total * (1 - 1e-9) ||
                                     items[end].key - items[begin].key > widest);
    if (!is_full && end < items.size()) continue;
    bins.push_back(items.subspan(begin, end - begin));
    begin = end;
    weight = 0;
  }
  return bins;
}

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_BINS_H_
