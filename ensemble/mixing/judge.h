#ifndef ACCRETE_ENSEMBLE_MIXING_JUDGE_H_
#define ACCRETE_ENSEMBLE_MIXING_JUDGE_H_

#include <vector>

#include "accrete/v1/report.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// The parts of the rows that weights and decisions are cross-fitted over.
inline constexpr int kMixingParts = 5;
std::vector<int> MixingParts(const Targets& targets);

// Scores logits for the held-out rows by the job's metric, each under the decision that suits it.
// Threads may share one.
class Judge {
 public:
  // Both outlive it.
  Judge(const v1::Head& head, const Targets& targets)
      : head_(head), targets_(targets), parts_(MixingParts(targets)) {}

  const std::vector<int>& parts() const { return parts_; }

  // For a subnetwork.
  v1::Evaluation Evaluate(const Matrix<double>& logits) const;
  // Gives a candidate its evaluation and its decision.
  void Report(const Matrix<double>& logits, v1::CandidateReport& report) const;

  struct Verdict {
    double merit = 0;  // The metric, turned so that more is better.
    v1::Decision decision;
  };
  // For a head that has a metric.
  Verdict Weigh(const Matrix<double>& logits) const;

 private:
  struct Tuned;
  Tuned Tune(const Matrix<double>& logits) const;

  const v1::Head& head_;
  const Targets& targets_;
  const std::vector<int> parts_;
};

// Weights for the loss under which the rows count most whose decision is in doubt, as only those
// can move a metric of decisions. They depend on no label, so true probabilities still do best.
Targets FocusOnDoubt(const v1::Head& head, const v1::Decision& decision,
                     const Matrix<double>& logits, Targets targets);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_JUDGE_H_
