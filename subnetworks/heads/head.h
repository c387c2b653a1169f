#ifndef ACCRETE_SUBNETWORKS_HEADS_HEAD_H_
#define ACCRETE_SUBNETWORKS_HEADS_HEAD_H_

#include <memory>
#include <span>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// Turns one example's logits into a loss and a prediction. Logits are offsets from the label's
// prior, so zeros predict the prior: a fresh net starts there, and so does an ensemble without
// weights. Heads are immutable, so threads may share one.
class Head {
 public:
  virtual ~Head() = default;

  // Logits per example.
  virtual int width() const = 0;
  // Values per prediction: one number, or a probability for each class.
  virtual int prediction_width() const = 0;

  // Log loss, or the squared error over the label's variance.
  virtual double Loss(std::span<const double> logits, double label) const = 0;
  virtual void Gradient(std::span<const double> logits, double label,
                        std::span<double> gradient) const = 0;

  // Multiplies each run of width() values in `directions` by a root of the loss's Hessian H at
  // `logits`, so that the dot product of what were u and v is then u'Hv.
  virtual void ApplyCurvatureRoot(std::span<const double> logits,
                                  std::span<double> directions) const = 0;

  virtual void Predict(std::span<const double> logits, std::span<double> prediction) const = 0;
};

// `head` has passed CheckHead.
std::unique_ptr<Head> MakeHead(const v1::Head& head);

int LogitWidth(const v1::Head& head);

// What a classifier's logits are offsets from: the log odds, or the logs of the class shares.
std::vector<double> PriorLogits(const v1::Head& head);

// The loss of row-by-row logits, weighted by example.
double MeanLoss(const Head& head, std::span<const float> logits, const Targets& targets);

// The first of the most probable classes.
size_t LikeliestClass(std::span<const double> chances);

Matrix<double> PredictAll(const Head& head, const Matrix<double>& logits);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_HEADS_HEAD_H_
