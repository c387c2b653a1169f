#include "subnetworks/training/held_out_judge.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "table/split/folds.h"

namespace accrete {

HeldOutJudge::HeldOutJudge(const v1::Head& head, Targets targets)
    : head_(MakeHead(head)),
      targets_(std::move(targets)),
      parts_(DrawParts(targets_, kParts, /*seed=*/0)),
      fair_logits_(targets_.size(), head_->width()) {
  least_loss_elsewhere_.fill(std::numeric_limits<double>::infinity());
}

double HeldOutJudge::Score(const Matrix<float>& logits) {
  std::array<double, kParts> losses{};
  std::vector<double> example(logits.columns());
  for (size_t row = 0; row < targets_.size(); ++row) {
    std::ranges::copy(logits[row], example.begin());
    losses[parts_[row]] += targets_.weights[row] * head_->Loss(example, targets_.of(row));
  }
  const double total = std::reduce(losses.begin(), losses.end());
  for (int part = 0; part < kParts && std::isfinite(total); ++part) {
    double elsewhere = 0;
    for (int other = 0; other < kParts; ++other)
      elsewhere += MayInform(targets_, other, part) ? losses[other] : 0;
    // Ties go to the later state, which is all that a part with no others can use.
    if (elsewhere > least_loss_elsewhere_[part]) continue;
    least_loss_elsewhere_[part] = elsewhere;
    for (size_t row = 0; row < targets_.size(); ++row) {
      if (parts_[row] == part) std::ranges::copy(logits[row], fair_logits_[row].begin());
    }
  }
  return total / std::reduce(targets_.weights.begin(), targets_.weights.end());
}

}  // namespace accrete
