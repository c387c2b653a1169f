#ifndef ACCRETE_ENSEMBLE_SEARCH_SEARCH_H_
#define ACCRETE_ENSEMBLE_SEARCH_SEARCH_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "accrete/v1/model.pb.h"
#include "accrete/v1/store.pb.h"
#include "accrete/v1/task.pb.h"
#include "ensemble/generators/generator.h"
#include "ensemble/search/candidates.h"
#include "ensemble/search/pool.h"

namespace accrete {

struct PlannedTask {
  v1::Task task;
  double seconds = 0;  // As expected.
};

struct IterationPlan {
  std::vector<PlannedTask> tasks;  // In the order in which to start them.
  double time_share = 1;           // The most of a time limit that they may take.
};

// The state of one AdaNet search. It hands out tasks and takes their results, and sees only reports
// and hashes: no data, threads or clock. But for the seconds that it is told, its state does not
// depend on the order of the results.
//
// One iteration is: BeginIteration; Record each training task; BeginMixing; Record the mix task.
// With lookahead, later ones begin while it is open, and all are mixed and committed in order.
// After the last: BeginClosing; Record each task.
class Search {
 public:
  // `spec` is resolved, and `dataset` is the hash of the table that `shape` describes.
  Search(v1::JobSpec spec, TableShape shape, std::string dataset);

  // The state as plain data, and back. A stored search is never replayed, so it outlasts any change
  // to the generators. The shape and the reports are kept apart, as they do not change.
  v1::SearchRecord Save() const;
  static Search Restore(const v1::SearchRecord& record, TableShape shape,
                        std::vector<v1::IterationReport> reports);

  // Goes on under a spec that differs in its limits, with the patience renewed.
  void Extend(v1::JobSpec spec);

  // Those that are begun and not committed.
  int CountOpenIterations() const;
  // Whether the spec's lookahead, its builders and its limits allow another beside them.
  bool MayBeginIteration() const;
  // What the committed iterations count against the spec's `max_steps`.
  double CountSteps() const;
  // What it proposes does not depend on how far the iterations within its lookahead have got. Under
  // a replay it may have no tasks, and is then ready to mix.
  // `given` are the resolved builders of the user's generator, if it needs those.
  IterationPlan BeginIteration(std::optional<TimeBudget> budget,
                               const std::vector<v1::Builder>& given = {});
  bool NeedsUserBuilders() const;
  // Forgets them. Their tasks must not be recorded.
  void AbandonOpenIterations();

  // Whether there is an open iteration, and the oldest has an answer to every task that it wants.
  bool IsReadyToMix() const;

  // Subnetworks with a fold that has failed are reported and left out. If that leaves none, the
  // iteration is committed at once and there is no task.
  std::optional<v1::Task> BeginMixing();

  // Under `user_metrics`, a mixed iteration is committed only once its entries have their scores.
  bool NeedsUserScores() const { return unscored_.has_value(); }
  v1::Entries ListEntries() const;
  // InvalidArgument, and nothing changes: they do not answer the entries.
  absl::Status RecordUserScores(
      const google::protobuf::RepeatedPtrField<v1::Evaluation>& evaluations);

  // For the batches of one mix task. 0 if there are none, or no time limit.
  double MostMixingSeconds() const;
  // The review, unless the incumbent has one, and the refits. The model can do without any of them.
  std::vector<PlannedTask> BeginClosing();
  // If the split kept rows out of all training, tasks that train the incumbent's members on all
  // rows, the weightiest first.
  std::vector<PlannedTask> PlanRefit() const;
  // There is an incumbent.
  v1::Task PlanReview() const;
  // The part of the time limit that it gets. 0 if there is no limit.
  double ReviewSeconds() const;
  bool is_reviewed() const { return review_.has_value(); }

  // Takes the result of a task that is still wanted. That of the mix task commits the iteration.
  void Record(const v1::Task& task, const v1::TaskResult& result, double seconds);
  // False for the remaining tasks of a subnetwork that has been dropped, or has failed.
  bool Wants(const v1::Task& task) const;
  bool WantsAllFolds(const std::string& subnetwork) const;

  // Whether any subnetwork has all its folds, so that mixing now would give a model.
  bool HasWholeSubnetwork() const;
  // Whether an open iteration has trained any fold.
  bool HasNewFold() const;
  // The mean of what the other folds of a training task have taken, if any is done.
  std::optional<double> SecondsOfOtherFolds(const v1::TrainTask& task) const;
  // The most that a task has spent on the data and its shared features.
  double longest_shared() const { return longest_shared_; }

  // Why there should be no further iteration, if that is so. Time is the caller's business.
  std::optional<std::string> ReasonToStop() const;

  const v1::JobSpec& spec() const { return spec_; }
  const std::string& dataset() const { return dataset_; }
  const TableShape& shape() const { return shape_; }
  const std::vector<v1::IterationReport>& reports() const { return reports_; }
  // Null until an iteration has had a winner.
  const v1::CandidateReport* incumbent() const;

  // The incumbent as a model file's manifest, and the hashes of the sections that follow it.
  v1::Manifest Manifest() const;
  std::vector<std::string> ModelBlobs() const;

 private:
  SearchHistory HistoryFor(int iteration, std::optional<TimeBudget> budget) const;
  // Whether the next iteration to be committed is one of the spec's `recipe`.
  bool FollowsRecipe() const;
  std::string NameSubnetwork(int iteration, const std::string& builder) const;
  v1::Task NewTask(uint64_t id) const;
  v1::Task TrainingTask(uint64_t id, const Subnetwork& subnetwork, int fold) const;
  v1::Elders DescribeElders(int fold) const;
  void CapSteps(v1::Builder& builder) const;
  v1::MixTask DescribeMixing() const;
  void DescribeOptions(v1::MixTask& task) const;
  void RecordMixing(const v1::MixTask& task, const v1::MixResult& result,
                    const std::string& failure);
  bool Answers(const v1::MixTask& task, const v1::MixResult& result) const;
  void Commit(const v1::MixResult& mixed);

  // Of an open iteration, as if none of its subnetworks had failed. They list only those.
  std::vector<Candidate> ListAllCandidates(int iterations_ahead) const;
  // The one that a replay has win, if it does. The incumbent's has no name.
  std::optional<Group> ReplayedGroup(int iterations_ahead) const;
  void SkipWhatTheReplayLeavesOut(int iterations_ahead);
  int ReplayIndexOf(const v1::CandidateReport* winner) const;

  // The hashes of the members' earlier models, by builder.
  std::map<std::string, std::string> EarlierModels() const;
  // The results that make up the model, member by member.
  std::vector<const v1::TrainResult*> ModelFolds() const;

  v1::JobSpec spec_;
  TableShape shape_;
  v1::Cost bounds_;
  std::string dataset_;

  std::vector<v1::IterationReport> reports_;
  Pool pool_;
  std::optional<v1::MixResult> unscored_;
  std::optional<v1::Review> review_;
  std::map<std::string, double> seconds_spent_;
  double longest_shared_ = 0;
  uint64_t tasks_made_ = 0;
  int patient_from_ = 0;  // Earlier iterations do not count against the patience.
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_SEARCH_H_
