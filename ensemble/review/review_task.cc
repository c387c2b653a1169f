#include "ensemble/review/review_task.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ensemble/mixing/held_out.h"
#include "ensemble/model/weights.h"
#include "ensemble/review/review.h"
#include "subnetworks/heads/head.h"
#include "table/split/rare_events.h"

namespace accrete {
namespace {

// The share of the scored rows that the plots count. Those have no deadline, so their work is
// bounded.
double ShareToPlot(const v1::ReviewTask& task, const Dataset& dataset) {
  constexpr double kMostRows = 100'000;
  constexpr double kFewestLogits = 400'000;
  constexpr double kMostLogits = 2'000'000;
  constexpr double kLogitsPerSecond = 1e6;
  const double logits =
      task.seconds() > 0 ? std::clamp(kLogitsPerSecond * task.seconds(), kFewestLogits, kMostLogits)
                         : kMostLogits;
  const v1::Split& split = dataset.split;
  const double scored = static_cast<double>(split.held_out_rows()) *
                        (split.has_rare_events() ? split.rare_events().scored_share() : 1);
  return std::min(std::min(kMostRows, logits / LogitWidth(dataset.head)) / scored, 1.0);
}

// The ensemble, with only one fold of each member.
absl::StatusOr<std::vector<Model>> LoadFolds(const v1::ReviewTask& task, const Dataset& dataset,
                                             const BlobFetcher& fetch) {
  const int folds = dataset.split.folds();
  if (task.models_size() != int64_t{folds} * task.ensemble().members_size())
    return BadInput("the models do not match the ensemble and its folds");
  ModelFile file;
  *file.manifest.mutable_schema() = dataset.schema;
  file.manifest.mutable_split()->set_folds(1);
  DescribeWinner(task.ensemble(), dataset.head, file.manifest);
  std::vector<Model> models;
  for (int fold = 0; fold < folds; ++fold) {
    file.folds.clear();
    for (int i = fold; i < task.models_size(); i += folds) {
      ASSIGN_OR_RETURN(file.folds.emplace_back(), fetch(task.models(i)));
    }
    // The data set has the predictions of foreign members and of earlier models.
    ASSIGN_OR_RETURN(Model model, Model::LoadWithForeignMembers(file));
    models.push_back(std::move(model));
  }
  return models;
}

// Matrix weights need more than the stored logits, and have a single fold.
absl::StatusOr<HeldOutPredictions> Predict(const v1::ReviewTask& task, const Dataset& dataset,
                                           const Model& first, const BlobFetcher& fetch,
                                           double share) {
  if (!first.weighs_last_layers())
    return PredictHeldOut(task.ensemble(), task.logits(), dataset, fetch, share);
  const std::vector<Row> scored = ScoredRows(dataset, 0);
  std::vector<Row> rows;
  for (const Row place : SampleOfFold(scored.size(), share)) rows.push_back(scored[place]);
  return HeldOutPredictions{rows, first.Predict(SelectRows(dataset.schema, dataset.table, rows))};
}

}  // namespace

absl::StatusOr<v1::Review> RunReview(const v1::ReviewTask& task, const Dataset& dataset,
                                     const BlobFetcher& fetch) {
  ReviewOptions options{task.seed()};
  if (task.seconds() > 0) options.seconds = task.seconds();
  ASSIGN_OR_RETURN(const std::vector<Model> models, LoadFolds(task, dataset, fetch));
  const double share = ShareToPlot(task, dataset);
  ASSIGN_OR_RETURN(const HeldOutPredictions scored,
                   Predict(task, dataset, models.front(), fetch, share));
  std::vector<int> folds;
  for (const Row row : scored.rows) folds.push_back(dataset.folds.of_row[row]);
  const auto represented =
      static_cast<size_t>(share * static_cast<double>(dataset.split.held_out_rows()));
  return ReviewTrial(
      {models, dataset.table, scored.rows, folds, ScoredTargets(dataset, scored.rows),
       scored.predictions, std::max(represented, scored.rows.size())},
      options);
}

}  // namespace accrete
