#include "ensemble/review/review_task.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "ensemble/mixing/held_out.h"
#include "ensemble/model/weights.h"
#include "ensemble/review/review.h"
#include "subnetworks/heads/head.h"
#include "table/split/rare_events.h"

namespace accrete {
namespace {

// Past this many rows times logits, the rows are sampled.
constexpr size_t kMostLogits = 2'000'000;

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
                                           const Model& first, const BlobFetcher& fetch) {
  if (!first.weighs_last_layers())
    return PredictHeldOut(task.ensemble(), task.logits(), dataset, fetch);
  const std::vector<Row> rows = ScoredRows(dataset, 0);
  return HeldOutPredictions{rows, first.Predict(SelectRows(dataset.schema, dataset.table, rows))};
}

}  // namespace

absl::StatusOr<v1::Review> RunReview(const v1::ReviewTask& task, const Dataset& dataset,
                                     const BlobFetcher& fetch) {
  ReviewOptions options{task.seed()};
  if (task.seconds() > 0) options.deadline = SteadySeconds() + task.seconds();
  ASSIGN_OR_RETURN(const std::vector<Model> models, LoadFolds(task, dataset, fetch));
  ASSIGN_OR_RETURN(const HeldOutPredictions all, Predict(task, dataset, models.front(), fetch));

  const std::vector<Row> places =
      SampleRows(RowRange(0, all.rows.size()), kMostLogits / LogitWidth(dataset.head), task.seed());
  std::vector<Row> rows;
  std::vector<int> folds;
  for (const Row place : places) {
    rows.push_back(all.rows[place]);
    folds.push_back(dataset.folds.of_row[rows.back()]);
  }
  return ReviewTrial(
      {models, dataset.table, rows, folds, ScoredTargets(dataset, rows),
       Cut(all.predictions, places, {0, all.predictions.columns()}), dataset.split.held_out_rows()},
      options);
}

}  // namespace accrete
