#include "subnetworks/heads/link.h"

#include <algorithm>
#include <cmath>

#include "subnetworks/heads/separable.h"
#include "table/heads.h"

namespace accrete {
namespace {

float LogitOfShare(double share, const v1::Link::Shares& link, const v1::Head& head, int k) {
  const double smoothing = link.smoothing();
  const auto& priors = link.class_shares().empty() ? head.class_shares() : link.class_shares();
  const auto log_over_prior = [&](double own, double prior) {
    return std::log(std::lerp(std::clamp(own, 0.0, 1.0), prior, smoothing) / prior);
  };
  return static_cast<float>(head.kind() == v1::Head::MULTICLASS
                                ? log_over_prior(share, priors[k])
                                : log_over_prior(share, priors[1]) -
                                      log_over_prior(1 - share, priors[0]));
}

}  // namespace

bool Suits(const v1::Link& link, const v1::Head& head) {
  if (link.has_log()) return head.kind() == v1::Head::REGRESSION;
  const double smoothing = link.shares().smoothing();
  const auto& priors = link.shares().class_shares();
  return !link.has_shares() ||
         (Decides(head) && smoothing > 0 && smoothing < 1 &&
          (priors.empty() || priors.size() == head.classes_size()) &&
          std::ranges::all_of(priors, [](double share) { return share > 0 && share <= 1; }));
}

LinkStep LogLinkStep(const v1::Link::Log& link, const v1::Head& head, double output, double label) {
  const double ratio = std::exp(std::min(output, link.ceiling()));
  const double wanted = label / head.mean();
  if (!FitsMedian(head)) return {ratio - wanted, ratio};
  // The error relative to the two, which is about that of their logs.
  const double error = 2 * (ratio - wanted) / (ratio + wanted + 1e-9);
  // Large labels have large errors, but one row must not outweigh its whole batch or leaf.
  const double stake = std::sqrt(ratio);
  return {stake * error / std::hypot(error, kAbsoluteCorner), stake * AbsoluteCurvature(error)};
}

Matrix<float> ApplyLink(const v1::Link& link, const v1::Head& head, Matrix<float> outputs) {
  for (size_t row = 0; link.has_shares() && row < outputs.rows(); ++row) {
    for (int k = 0; float& output : outputs[row])
      output = LogitOfShare(output, link.shares(), head, k++);
  }
  if (link.has_log()) {
    for (float& output : outputs.values()) {
      output = static_cast<float>(std::expm1(std::min<double>(output, link.log().ceiling())) *
                                  head.mean() / head.deviation());
    }
  }
  return outputs;
}

}  // namespace accrete
