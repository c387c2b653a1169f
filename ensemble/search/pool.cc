#include "ensemble/search/pool.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "ensemble/search/bounds.h"

namespace accrete {
namespace {

std::optional<double> FirstFoldsLoss(const std::vector<std::optional<v1::TrainResult>>& folds) {
  const int count = FirstFoldCount(static_cast<int>(folds.size()));
  double loss = 0;
  for (int fold = 0; fold < count; ++fold) {
    if (!folds[fold]) return std::nullopt;
    loss += folds[fold]->loss() / count;
  }
  return loss;
}

}  // namespace

std::string Prefixed(size_t iteration, const std::string& name) {
  return absl::StrCat("t", iteration, "_", name);
}

int FirstFoldCount(int folds) { return std::max(1, folds / 3); }

bool Subnetwork::IsDropped() const {
  return give_up_loss && folds.size() > 1 && FirstFoldsLoss(folds) > give_up_loss;
}

size_t Subnetwork::CountWantedFolds() const {
  if (IsDropped()) return FirstFoldCount(static_cast<int>(folds.size()));
  const auto failed = std::ranges::find_if_not(failures, &std::string::empty);
  return failed == failures.end() ? folds.size() : failed - failures.begin() + 1;
}

bool Subnetwork::HasWantedFolds() const {
  for (size_t fold = CountWantedFolds(); fold-- > 0;) {
    if (!folds[fold] && failures[fold].empty()) return false;
  }
  return true;
}

int Subnetwork::CountTrainedFolds() const {
  return static_cast<int>(
      std::ranges::count_if(folds, [](const auto& fold) { return fold.has_value(); }));
}

void Subnetwork::SummarizeFolds() {
  report.set_dropped(IsDropped());
  report.set_first_folds_loss(FirstFoldsLoss(folds).value_or(0));
  // Later folds may have run meanwhile, or may not.
  folds.resize(CountWantedFolds());
  if (report.dropped())
    report.set_failure(absl::StrCat("it was far behind after ", Count(folds.size(), "fold")));
  double taken = 0;
  double best_at = 0;
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    if (folds[fold]) {
      const v1::Steps& steps = folds[fold]->steps();
      AddCost(folds[fold]->cost(), *report.mutable_cost());
      report.set_folds(report.folds() + 1);
      taken += static_cast<double>(steps.taken());
      best_at +=
          static_cast<double>(steps.kept()) / std::max(static_cast<double>(steps.taken()), 1.0);
    } else if (report.failure().empty()) {
      report.set_failure(failures[fold]);
    }
  }
  report.set_steps(taken / std::max(report.folds(), 1));
  report.set_best_at(best_at / std::max(report.folds(), 1));
}

Subnetwork* Pool::Find(const std::string& name) {
  const auto found = std::ranges::find(subnetworks_, name, &Subnetwork::name);
  return found == subnetworks_.end() ? nullptr : &*found;
}

const Subnetwork* Pool::Find(const std::string& name) const {
  const auto found = std::ranges::find(subnetworks_, name, &Subnetwork::name);
  return found == subnetworks_.end() ? nullptr : &*found;
}

void Pool::Evict(const v1::CandidateReport* incumbent, int reserves) {
  std::erase_if(subnetworks_, [](const Subnetwork& one) { return !one.report.failure().empty(); });
  std::vector<std::pair<double, std::string>> losers;
  for (const Subnetwork& subnetwork : subnetworks_) {
    if (subnetwork.is_new || FindMember(incumbent, subnetwork.name()) != nullptr) continue;
    const double loss = subnetwork.report.evaluation().loss();
    losers.emplace_back(std::isnan(loss) ? HUGE_VAL : loss, subnetwork.name());
  }
  std::ranges::sort(losers);
  for (size_t rank = reserves; rank < losers.size(); ++rank) {
    std::erase_if(subnetworks_,
                  [&](const Subnetwork& one) { return one.name() == losers[rank].second; });
  }
}

const v1::CandidateReport::Member* FindMember(const v1::CandidateReport* candidate,
                                              const std::string& name) {
  if (candidate == nullptr) return nullptr;
  const auto found =
      std::ranges::find(candidate->members(), name, &v1::CandidateReport::Member::name);
  return found == candidate->members().end() ? nullptr : &*found;
}

}  // namespace accrete
