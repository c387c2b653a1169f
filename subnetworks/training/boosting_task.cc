#include "subnetworks/training/boosting_task.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "subnetworks/heads/head.h"

namespace accrete {

absl::StatusOr<Booster> StartBooster(const BoostingTask& task, Booster::Options options) {
  const v1::Head& head = task.dataset.head;
  double center = 0;
  double scale = 1;
  if (head.kind() == v1::Head::BINARY) {
    options.emplace_back("objective", "binary:logistic");
  } else if (head.kind() == v1::Head::MULTICLASS) {
    options.emplace_back("objective", "multi:softprob");
    options.emplace_back("num_class", absl::StrCat(head.classes_size()));
  } else if (task.log_link) {
    // At power 1 this is the Poisson loss. XGBoost's count:poisson inflates its curvature.
    options.emplace_back("objective", "reg:tweedie");
    options.emplace_back("tweedie_variance_power", "1");
    options.emplace_back("max_delta_step", "3");
    scale = head.mean();
  } else {
    options.emplace_back("objective", "reg:squarederror");
    center = head.mean();
    scale = head.deviation();
  }
  std::vector<float> labels;
  std::vector<float> weights;
  for (const Row row : task.training) {
    labels.push_back(static_cast<float>((task.dataset.targets.labels[row] - center) / scale));
    weights.push_back(static_cast<float>(task.dataset.targets.weights[row]));
  }
  return Booster::Create(
      {task.features.Gather(task.dataset.table, task.training), labels, weights,
       task.features.Gather(task.dataset.table, task.watched), PriorLogits(head), task.bins + 1},
      options);
}

}  // namespace accrete
