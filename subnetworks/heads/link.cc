#include "subnetworks/heads/link.h"

#include <algorithm>
#include <cmath>

#include "table/heads.h"

namespace accrete {
namespace {

float LogitOfShare(double share, double smoothing, const v1::Head& head, int k) {
  const auto log_over_prior = [&](double own, double prior) {
    return std::log(std::lerp(std::clamp(own, 0.0, 1.0), prior, smoothing) / prior);
  };
  return static_cast<float>(head.kind() == v1::Head::MULTICLASS
                                ? log_over_prior(share, head.class_shares(k))
                                : log_over_prior(share, head.class_shares(1)) -
                                      log_over_prior(1 - share, head.class_shares(0)));
}

}  // namespace

bool Suits(const v1::Link& link, const v1::Head& head) {
  if (link.has_log()) return head.kind() == v1::Head::REGRESSION;
  const double smoothing = link.shares().smoothing();
  return !link.has_shares() ||
         (IsPlain(head) && !IsQuantity(head.kind()) && smoothing > 0 && smoothing < 1);
}

Matrix<float> ApplyLink(const v1::Link& link, const v1::Head& head, Matrix<float> outputs) {
  for (size_t row = 0; link.has_shares() && row < outputs.rows(); ++row) {
    for (int k = 0; float& output : outputs[row])
      output = LogitOfShare(output, link.shares().smoothing(), head, k++);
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
