#include "subnetworks/training/boosting_task.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/link.h"

namespace accrete {

namespace {

Booster::Objective ObjectiveOf(const v1::Head& description, const Targets& targets) {
  return
      [head = std::shared_ptr(MakeHead(description)), targets](
          std::span<const float> outputs, std::span<float> gradients, std::span<float> curvatures) {
        const size_t width = head->width();
        std::vector<double> logits(width);
        std::vector<double> gradient(width);
        std::vector<double> curvature(width);
        for (size_t row = 0; row < targets.size(); ++row) {
          std::ranges::copy(outputs.subspan(row * width, width), logits.begin());
          head->BoostingStep(logits, targets.of(row), gradient, curvature);
          for (size_t k = 0; k < width; ++k) {
            gradients[row * width + k] = static_cast<float>(targets.weights[row] * gradient[k]);
            curvatures[row * width + k] = static_cast<float>(targets.weights[row] * curvature[k]);
          }
        }
      };
}

Booster::Objective LogLinkObjective(const v1::Link::Log& link, const v1::Head& head,
                                    const Targets& targets) {
  return [=](std::span<const float> outputs, std::span<float> gradients,
             std::span<float> curvatures) {
    for (size_t row = 0; row < targets.size(); ++row) {
      const auto [slope, curvature] = LogLinkStep(link, head, outputs[row], targets.labels[row]);
      gradients[row] = static_cast<float>(targets.weights[row] * slope);
      curvatures[row] = static_cast<float>(targets.weights[row] * curvature);
    }
  };
}

// For heads that XGBoost has no objective for. That which is named only gives a round its trees.
absl::StatusOr<Booster> StartOnOwnObjective(const BoostingTask& task, Booster::Options options) {
  const int width = LogitWidth(task.head);
  if (width > 1) {
    options.emplace_back("objective", "multi:softprob");
    options.emplace_back("num_class", absl::StrCat(width));
  }
  const size_t rows = task.training.size();
  const Targets targets = task.dataset.targets.Select(task.training);
  return Booster::Create(
      {task.features.Gather(task.dataset.table, task.training), std::vector<float>(rows),
       std::vector<float>(rows, 1), task.features.Gather(task.dataset.table, task.watched),
       std::vector<double>(width), task.bins + 1,
       task.link.has_log() ? LogLinkObjective(task.link.log(), task.head, targets)
                           : ObjectiveOf(task.head, targets)},
      options);
}

}  // namespace

absl::StatusOr<Booster> StartBooster(const BoostingTask& task, Booster::Options options) {
  const v1::Head& head = task.head;
  if (!IsPlain(head) || FitsMedian(head)) return StartOnOwnObjective(task, std::move(options));
  if (head.kind() == v1::Head::BINARY) {
    options.emplace_back("objective", "binary:logistic");
  } else if (head.kind() == v1::Head::MULTICLASS) {
    options.emplace_back("objective", "multi:softprob");
    options.emplace_back("num_class", absl::StrCat(head.classes_size()));
  } else if (task.link.has_log()) {
    // At power 1 this is the Poisson loss. XGBoost's count:poisson inflates its curvature.
    options.emplace_back("objective", "reg:tweedie");
    options.emplace_back("tweedie_variance_power", "1");
    options.emplace_back("max_delta_step", "3");
  } else {
    options.emplace_back("objective", "reg:squarederror");
  }
  std::vector<float> labels;
  std::vector<float> weights;
  for (const Row row : task.training) {
    double label = task.dataset.targets.labels[row];
    if (!Decides(head))
      label = task.link.has_log() ? label / head.mean() : Standardize(head, label);
    labels.push_back(static_cast<float>(label));
    weights.push_back(static_cast<float>(task.dataset.targets.weights[row]));
  }
  return Booster::Create(
      {task.features.Gather(task.dataset.table, task.training), labels, weights,
       task.features.Gather(task.dataset.table, task.watched), PriorLogits(head), task.bins + 1},
      options);
}

}  // namespace accrete
