#ifndef ACCRETE_SUBNETWORKS_TRAINING_HELD_OUT_JUDGE_H_
#define ACCRETE_SUBNETWORKS_TRAINING_HELD_OUT_JUDGE_H_

#include <array>
#include <limits>
#include <memory>
#include <vector>

#include "base/matrix.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/training/checkpoint.h"
#include "table/table.h"

namespace accrete {

// Scores the successive states of one training run on its held-out rows.
//
// The best state's own logits would flatter it, as those rows chose it. The noisier the run, the
// more they would, and a search that mixed on them would learn to prefer noisy members. So each
// part of the rows reports the logits of the state that was best on the other parts.
class HeldOutJudge {
 public:
  HeldOutJudge(const v1::Head& head, Targets targets);

  // Returns the loss of a state with these logits.
  double Score(const Matrix<float>& logits);

  // For every held-out row, logits that its own label did not choose.
  const Matrix<float>& fair_logits() const { return fair_logits_; }

  void Carry(Checkpoint& checkpoint) {
    checkpoint.Carry(least_loss_elsewhere_, fair_logits_.values());
  }

 private:
  static constexpr int kParts = 4;

  std::unique_ptr<Head> head_;
  Targets targets_;
  std::vector<int> parts_;  // By row.
  std::array<double, kParts> least_loss_elsewhere_;
  Matrix<float> fair_logits_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_HELD_OUT_JUDGE_H_
