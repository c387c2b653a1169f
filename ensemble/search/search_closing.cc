// The tasks that follow a search's last iteration.

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "base/random.h"
#include "ensemble/search/search.h"
#include "ensemble/search/selection.h"
#include "proto/spec/resolve.h"

namespace accrete {

std::vector<PlannedTask> Search::BeginClosing() {
  constexpr double kUsualReviewSeconds = 5;
  std::vector<PlannedTask> tasks = PlanRefit();
  tasks_made_ += tasks.size();
  if (is_reviewed()) return tasks;
  PlannedTask review{PlanReview(), ReviewSeconds() > 0 ? ReviewSeconds() : kUsualReviewSeconds};
  review.task.set_id(++tasks_made_);
  tasks.insert(tasks.begin(), std::move(review));
  return tasks;
}

std::vector<PlannedTask> Search::PlanRefit() const {
  // A matrix is for the very units that it was fitted to.
  if (incumbent() == nullptr || !shape_.IsRefitted() || WeighsLastLayers(incumbent()->ensembler()))
    return {};
  std::vector members(incumbent()->members().begin(), incumbent()->members().end());
  std::ranges::stable_sort(members, std::greater(),
                           [](auto& one) { return std::abs(one.weight()); });
  // Text features are learned from labels, so all rows need their own.
  const double texts =
      shape_.tokens_per_row > 0 ? longest_shared_ * (1 + shape_.HeldOutRatio()) : 0;
  std::vector<PlannedTask> tasks;
  for (const v1::CandidateReport::Member& member : members) {
    if (member.weight() == 0) break;
    const Subnetwork& subnetwork = *pool_.Find(member.name());
    if (subnetwork.refit) continue;
    // Another sample of as many rows helps only if it has later ones.
    const v1::Builder& builder = subnetwork.report.builder();
    if (shape_.split.kind() == v1::Split::HOLD_OUT && builder.has_max_rows() &&
        builder.max_rows() < shape_.training_rows())
      continue;
    if (builder.has_predictions()) continue;
    v1::Task task = TrainingTask(tasks_made_ + tasks.size() + 1, subnetwork, 0);
    *task.mutable_train()->mutable_refit() = subnetwork.folds[0]->steps();
    if (subnetwork.elders) *task.mutable_train()->mutable_elders() = *subnetwork.elders;
    // A step of a net costs what it did, while trees have more rows to visit.
    const double growth = builder.has_net() ? 1 : 1 + shape_.HeldOutRatio();
    const double steps = std::lerp(subnetwork.report.best_at(), 1.0, 0.2);
    tasks.push_back({std::move(task), texts + growth * steps * seconds_spent_.at(member.name())});
  }
  return tasks;
}

v1::Task Search::PlanReview() const {
  v1::Task task = NewTask(0);
  v1::ReviewTask& review = *task.mutable_review();
  *review.mutable_ensemble() = *incumbent();
  for (const v1::CandidateReport::Member& member : incumbent()->members()) {
    for (const std::optional<v1::TrainResult>& fold : pool_.Find(member.name())->folds) {
      review.add_logits(fold->logits());
      review.add_models(fold->model());
    }
  }
  review.set_seed(DeriveSeed(spec_.seed(), "review"));
  review.set_seconds(ReviewSeconds());
  return task;
}

double Search::ReviewSeconds() const {
  constexpr double kMostSeconds = 60;
  // Each column is shuffled in turn, so a wide table needs longer.
  const double share = 0.01 * std::clamp(std::sqrt(shape_.schema.columns_size() / 20.0), 1.0, 4.0);
  return std::min(share * TimeLimit(spec_).value_or(0), kMostSeconds);
}

}  // namespace accrete
