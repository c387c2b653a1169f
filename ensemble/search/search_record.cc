// A search as a stored record.

#include <utility>

#include "ensemble/search/search.h"

namespace accrete {
namespace {

v1::SearchRecord::Subnetwork SaveSubnetwork(const Subnetwork& subnetwork) {
  v1::SearchRecord::Subnetwork saved;
  *saved.mutable_report() = subnetwork.report;
  saved.set_seed(subnetwork.seed);
  if (subnetwork.give_up_loss) saved.set_give_up_loss(*subnetwork.give_up_loss);
  for (size_t fold = 0; fold < subnetwork.folds.size(); ++fold) {
    v1::TaskResult& result = *saved.add_folds();
    if (subnetwork.folds[fold]) *result.mutable_train() = *subnetwork.folds[fold];
    if (!subnetwork.failures[fold].empty()) result.set_failure(subnetwork.failures[fold]);
  }
  if (subnetwork.refit) *saved.mutable_refit() = *subnetwork.refit;
  if (subnetwork.elders) *saved.mutable_elders() = *subnetwork.elders;
  saved.set_is_new(subnetwork.is_new);
  saved.set_iterations_ahead(subnetwork.iterations_ahead);
  return saved;
}

Subnetwork RestoreSubnetwork(const v1::SearchRecord::Subnetwork& saved) {
  Subnetwork subnetwork{.report = saved.report(),
                        .seed = saved.seed(),
                        .is_new = saved.is_new(),
                        .iterations_ahead = saved.iterations_ahead()};
  if (saved.has_give_up_loss()) subnetwork.give_up_loss = saved.give_up_loss();
  for (const v1::TaskResult& result : saved.folds()) {
    subnetwork.folds.push_back(result.has_train() ? std::optional(result.train()) : std::nullopt);
    subnetwork.failures.push_back(result.failure());
  }
  if (saved.has_refit()) subnetwork.refit = saved.refit();
  if (saved.has_elders()) subnetwork.elders = saved.elders();
  return subnetwork;
}

}  // namespace

v1::SearchRecord Search::Save() const {
  v1::SearchRecord record;
  *record.mutable_spec() = spec_;
  record.set_dataset(dataset_);
  *record.mutable_bounds() = bounds_;
  for (const Subnetwork& subnetwork : pool_.all()) *record.add_pool() = SaveSubnetwork(subnetwork);
  record.mutable_seconds_spent()->insert(seconds_spent_.begin(), seconds_spent_.end());
  record.set_longest_shared(longest_shared_);
  record.set_tasks_made(tasks_made_);
  record.set_patient_from(patient_from_);
  if (unscored_) *record.mutable_unscored() = *unscored_;
  if (review_) *record.mutable_review() = *review_;
  return record;
}

Search Search::Restore(const v1::SearchRecord& record, TableShape shape,
                       std::vector<v1::IterationReport> reports) {
  Search search(record.spec(), std::move(shape), record.dataset());
  search.bounds_ = record.bounds();
  search.reports_ = std::move(reports);
  for (const auto& saved : record.pool()) search.pool_.all().push_back(RestoreSubnetwork(saved));
  search.seconds_spent_.insert(record.seconds_spent().begin(), record.seconds_spent().end());
  search.longest_shared_ = record.longest_shared();
  search.tasks_made_ = record.tasks_made();
  search.patient_from_ = record.patient_from();
  if (record.has_unscored()) search.unscored_ = record.unscored();
  if (record.has_review()) search.review_ = record.review();
  return search;
}

}  // namespace accrete
