#ifndef ACCRETE_TABLE_HEADS_H_
#define ACCRETE_TABLE_HEADS_H_

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "table/table.h"

// The shapes of heads. A job's several heads pass through the code as one joint head, whose labels
// and logits are theirs in a row.

namespace accrete {

inline constexpr size_t kMostClasses = 1000;

using Heads = google::protobuf::RepeatedPtrField<v1::Head>;

// The one head, or else the joint head of these; and back.
v1::Head JoinHeads(const Heads& heads);
Heads ListHeads(const v1::Head& head);

// A run of a row's values.
struct Slice {
  template <typename T>
  std::span<T> Of(std::span<T> row) const {
    return row.subspan(first, size);
  }

  size_t first = 0;
  size_t size = 0;
};

template <typename T>
Matrix<T> Cut(const Matrix<T>& whole, Rows rows, Slice columns) {
  Matrix<T> part(rows.size(), columns.size);
  for (size_t i = 0; i < rows.size(); ++i)
    std::ranges::copy(columns.Of(whole[rows[i]]), part[i].begin());
  return part;
}

struct HeadPart {
  // Whether a row with these labels, which are the whole head's, has anything for it to learn.
  bool IsIn(Labels row) const;

  const v1::Head& head;
  Slice labels;
  Slice logits;
};

// Those of a joint head, or else the head itself. They borrow it.
std::vector<HeadPart> PartsOf(const v1::Head& head);

// The rows that have a part's label, and its targets for them.
struct PartTargets {
  std::vector<Row> rows;
  Targets targets;
};
PartTargets SelectPart(const Targets& targets, const HeadPart& part);

int LabelWidth(const v1::Head& head);
int LogitWidth(const v1::Head& head);
const std::string& LabelColumnOf(const v1::Head& head);
// Whether its label is a number.
bool IsQuantity(v1::Head::Kind kind);
// Whether it learns to give a tensor column that is also an input. See tensor_labels.h.
bool LacksLabels(v1::Head::Kind kind);
// Whether it is such a head, or has one among its parts.
bool HasPartWithoutLabels(const v1::Head& head);
// Whether it, or any of its parts, is no such head.
bool HasLabels(const v1::Head& head);
// Whether it is one binary, multiclass or regression head, which all families serve.
bool IsPlain(const v1::Head& head);

// Whether a row with these labels is of a class, or has a tag.
inline bool HasClass(const v1::Head& head, Labels labels, int code) {
  return head.kind() == v1::Head::MULTILABEL ? labels[code] == 1 : labels[0] == code;
}
// The codes of its classes, the commonest first.
std::vector<int> ClassesByShare(const v1::Head& head);
// Whether it predicts one of its classes.
bool Decides(const v1::Head& head);

// A regression that is fitted for the absolute error, or on the log of one more than its label.
bool FitsMedian(const v1::Head& head);
bool FitsLog(const v1::Head& head);
// A number as the logit of a regression that predicts it.
double Standardize(const v1::Head& head, double label);

// InvalidArgument: stored heads contradict themselves.
absl::Status CheckHeads(const Heads& heads);
// Whether each label is one that its head can have.
bool AreLabelsOf(const v1::Head& head, const Targets& targets);

}  // namespace accrete

#endif  // ACCRETE_TABLE_HEADS_H_
