#include "table/encode/cross_fit.h"

#include <algorithm>
#include <cmath>

namespace accrete {
namespace {

double Centered(const v1::Head& head, Labels labels, int code) {
  if (std::isnan(labels[0]) || LacksLabels(head.kind())) return 0;
  if (IsQuantity(head.kind())) return Standardize(head, labels[0]);
  return (HasClass(head, labels, code) ? 1 : 0) - head.class_shares(code);
}

}  // namespace

CrossFitting::CrossFitting(const Dataset& source, Rows training, uint64_t seed)
    : dataset(source),
      rows(training),
      targets(source.targets.Select(training)),
      parts(DrawParts(targets, kInnerParts, seed)) {}

Matrix<float> CrossFitting::Quantities(int most) const {
  Matrix<float> quantities(rows.size(), QuantityCount(dataset.head, most));
  size_t column = 0;
  for (const HeadPart& part : PartsOf(dataset.head)) {
    const v1::Head& head = part.head;
    const std::vector<int> classes = ClassesByShare(head);
    for (int k = 0; k < QuantityCount(head, most); ++k, ++column) {
      for (size_t i = 0; i < rows.size(); ++i) {
        quantities[i][column] = static_cast<float>(
            Centered(head, part.labels.Of(targets.of(i)), classes.empty() ? 0 : classes[k]));
      }
    }
  }
  return quantities;
}

int QuantityCount(const v1::Head& head, int most) {
  if (head.kind() == v1::Head::MULTICLASS || head.kind() == v1::Head::MULTILABEL)
    return std::min(head.classes_size(), most);
  int count = 0;
  for (const v1::Head& part : head.parts()) count += QuantityCount(part, most);
  return std::max(count, 1);
}

}  // namespace accrete
