#ifndef ACCRETE_SUBNETWORKS_HEADS_HEAD_H_
#define ACCRETE_SUBNETWORKS_HEADS_HEAD_H_

#include <memory>
#include <span>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "table/heads.h"

namespace accrete {

// Turns one example's logits into a loss and a prediction. Logits are offsets from the label's
// prior, so zeros predict the prior: a fresh net starts there, and so does an ensemble without
// weights. Heads are immutable, so threads may share one.
class Head {
 public:
  virtual ~Head() = default;

  // Logits per example.
  virtual int width() const = 0;
  // Values per prediction: one number, or one for each class, tag or quantile.
  virtual int prediction_width() const = 0;

  // It is never negative, and has no unit. docs/heads.md gives each kind's.
  virtual double Loss(std::span<const double> logits, Labels labels) const = 0;
  virtual void Gradient(std::span<const double> logits, Labels labels,
                        std::span<double> gradient) const = 0;

  // The gradient of a loss that is least at the teacher's logits: for classes, the cross-entropy
  // against its probabilities.
  virtual void GradientTowards(std::span<const double> logits, std::span<const double> teacher,
                               std::span<double> gradient) const = 0;
  // Multiplies each run of width() values in `directions` by a root of the loss's Hessian H at
  // `logits`, so that the dot product of what were u and v is then u'Hv.
  virtual void ApplyCurvatureRoot(std::span<const double> logits, Labels labels,
                                  std::span<double> directions) const = 0;
  // For each logit as if it were alone, the gradient and a curvature that is safe to divide it by.
  virtual void BoostingStep(std::span<const double> logits, Labels labels,
                            std::span<double> gradient, std::span<double> curvature) const = 0;

  virtual void Predict(std::span<const double> logits, std::span<double> prediction) const = 0;
};

// Its heads have passed CheckHeads.
std::unique_ptr<Head> MakeHead(const v1::Head& head);

// What a classifier's logits are offsets from: the log odds, or the logs of the class shares.
std::vector<double> PriorLogits(const v1::Head& head);

// The loss of row-by-row logits, weighted by example.
double MeanLoss(const Head& head, std::span<const float> logits, const Targets& targets);

Matrix<double> PredictAll(const Head& head, const Matrix<double>& logits);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_HEADS_HEAD_H_
