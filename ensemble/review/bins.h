#ifndef ACCRETE_ENSEMBLE_REVIEW_BINS_H_
#define ACCRETE_ENSEMBLE_REVIEW_BINS_H_

#include <algorithm>
#include <span>
#include <vector>

namespace accrete {

// Parts items, which ascend by their `key`, into at most `most` runs of about equal `weight`. Equal
// keys stay together. A run has at least a few items, so that it tells of no single one.
template <typename Item>
std::vector<std::span<Item>> SplitIntoBins(std::span<Item> items, size_t most) {
  constexpr size_t kFewestItems = 10;
  double left = 0;
  for (const Item& item : items) left += item.weight;
  std::vector<std::span<Item>> bins;
  size_t begin = 0;
  double weight = 0;
  for (size_t end = 1; end <= items.size(); ++end) {
    weight += items[end - 1].weight;
    const bool is_full = end - begin >= kFewestItems && end + kFewestItems <= items.size() &&
                         bins.size() + 1 < most && items[end].key != items[end - 1].key &&
                         weight >= left / static_cast<double>(most - bins.size());
    if (!is_full && end < items.size()) continue;
    bins.push_back(items.subspan(begin, end - begin));
    begin = end;
    left -= weight;
    weight = 0;
  }
  return bins;
}

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_BINS_H_
