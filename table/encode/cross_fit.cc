#include "table/encode/cross_fit.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace accrete {

CrossFitting::CrossFitting(const Dataset& source, Rows training, uint64_t seed)
    : dataset(source),
      rows(training),
      targets(source.targets.Select(training)),
      parts(DrawParts(targets, kInnerParts, seed)) {}

Matrix<float> CrossFitting::Quantities(int most) const {
  const v1::Head& head = dataset.head;
  std::vector<int> classes(head.classes_size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::stable_sort(classes, std::greater(),
                           [&](int code) { return head.class_shares(code); });
  Matrix<float> quantities(rows.size(), QuantityCount(head, most));
  for (size_t i = 0; i < rows.size(); ++i) {
    const double label = targets.labels[i];
    for (size_t k = 0; k < quantities.columns(); ++k) {
      quantities[i][k] = static_cast<float>(
          classes.empty() ? (label - head.mean()) / head.deviation()
                          : (label == classes[k] ? 1 : 0) - head.class_shares(classes[k]));
    }
  }
  return quantities;
}

int QuantityCount(const v1::Head& head, int most) {
  return head.kind() == v1::Head::MULTICLASS ? std::min(head.classes_size(), most) : 1;
}

}  // namespace accrete
