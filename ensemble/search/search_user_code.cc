// What a search asks of the user's own code, and how it takes the answers.

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "ensemble/search/search.h"
#include "ensemble/search/selection.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

// What accrete measured about a metric says nothing of another under the same name.
void AddOrReplace(const v1::Evaluation& given, const std::string& head, v1::Evaluation& own) {
  for (const v1::Score& score : given.scores()) {
    const auto found = std::ranges::find(*own.mutable_scores(), score.metric(), &v1::Score::metric);
    v1::Score& kept = found == own.mutable_scores()->end() ? *own.add_scores() : *found;
    kept.Clear();
    kept.set_head(head);
    kept.set_metric(score.metric());
    kept.set_value(score.value());
  }
}

}  // namespace

bool Search::NeedsUserBuilders() const { return spec_.generator().has_user() && !FollowsRecipe(); }

v1::Entries Search::ListEntries() const {
  v1::Entries list;
  list.set_dataset(dataset_);
  for (const Subnetwork& subnetwork : pool_.all()) {
    if (!subnetwork.IsDue() || !subnetwork.report.failure().empty()) continue;
    v1::CandidateReport& alone = *list.add_entries()->mutable_ensemble();
    alone.set_name(subnetwork.name());
    v1::CandidateReport::Member& member = *alone.add_members();
    member.set_name(subnetwork.name());
    member.set_weight(1);
  }
  for (const v1::CandidateReport& candidate : unscored_->candidates())
    *list.add_entries()->mutable_ensemble() = candidate;
  for (v1::Entries::Entry& entry : *list.mutable_entries()) {
    for (const v1::CandidateReport::Member& member : entry.ensemble().members()) {
      for (const auto& fold : pool_.Find(member.name())->folds) entry.add_logits(fold->logits());
    }
  }
  return list;
}

absl::Status Search::RecordUserScores(
    const google::protobuf::RepeatedPtrField<v1::Evaluation>& evaluations) {
  v1::MixResult mixed = *unscored_;
  if (const int count = mixed.evaluations_size() + mixed.candidates_size();
      evaluations.size() != count) {
    return BadInput("the answer needs scores for each of ", count, " entries");
  }
  auto given = evaluations.begin();
  for (v1::Evaluation& evaluation : *mixed.mutable_evaluations())
    AddOrReplace(*given++, shape_.head.name(), evaluation);
  const std::string selecting = SelectingMetric(spec_);
  for (v1::CandidateReport& candidate : *mixed.mutable_candidates()) {
    const auto& scores = given->scores();
    AddOrReplace(*given++, shape_.head.name(), *candidate.mutable_evaluation());
    const auto found = std::ranges::find(scores, selecting, &v1::Score::metric);
    if (found == scores.end() && SelectsByUserMetric(spec_))
      return BadInput("the job selects by ", Quote(selecting), ", which your metrics lack; add it");
    if (found == scores.end() || selecting.empty()) continue;
    candidate.set_score(found->value());
    if (!std::isfinite(found->value()) && candidate.failure().empty())
      candidate.set_failure("its score is not a finite number");
  }
  unscored_.reset();
  Commit(mixed);
  return absl::OkStatus();
}

}  // namespace accrete
