#include "ensemble/mixing/mix.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "ensemble/metrics/metrics.h"
#include "ensemble/mixing/ensembler.h"

namespace accrete {
namespace {

Footprint FootprintOf(const v1::Cost& cost, const v1::Cost& bounds) {
  const auto share = [](double used, double bound) { return bound > 0 ? used / bound : 0; };
  return {share(static_cast<double>(cost.bytes()), static_cast<double>(bounds.bytes())),
          share(cost.latency(), bounds.latency())};
}

v1::CandidateReport MixCandidate(const v1::MixTask& task, const v1::MixTask::Candidate& candidate,
                                 const v1::Head& head, MemberOutputs members,
                                 std::span<const Matrix<float>> logits) {
  std::vector<double> complexities;
  std::vector<Footprint> footprints;
  WeightProblem problem;
  for (const int place : candidate.members()) {
    const v1::MixTask::Subnetwork& subnetwork = task.subnetworks(place);
    members.logits.push_back(&logits[place]);
    complexities.push_back(subnetwork.complexity());
    footprints.push_back(FootprintOf(subnetwork.cost(), task.bounds()));
    problem.start.push_back(subnetwork.weight());
  }
  const Footprint smallest = std::ranges::min(footprints, {}, &Footprint::share);
  if (candidate.prune() && smallest.share() > 0) problem.footprints = footprints;
  const Mixture mixture = FitMixture(candidate.ensembler(), members, complexities, problem);

  v1::CandidateReport report;
  report.set_name(candidate.name());
  *report.mutable_ensembler() = candidate.ensembler();
  Footprint total;
  double shares = 0;
  for (int j = 0; j < candidate.members_size(); ++j) {
    if (candidate.prune() && mixture.weights[j] == 0) continue;
    v1::CandidateReport::Member& member = *report.add_members();
    member.set_name(task.subnetworks(candidate.members(j)).name());
    member.set_weight(mixture.weights[j]);
    report.set_complexity(report.complexity() + complexities[j]);
    total += footprints[j];
    shares += footprints[j].share();
  }
  *report.mutable_evaluation() = Evaluate(head, mixture.cross_fitted, members.targets);
  const double loss =
      MeasureLoss(members.head, members.Combine(mixture.weights), members.targets).mean;
  report.set_penalty(mixture.penalty + Footprint::kCharge * loss * shares);
  report.set_objective(loss + report.penalty());
  if (!std::isfinite(report.objective()))
    report.set_failure("its objective is not a finite number");
  if (const Footprint least = smallest.fits() ? total : smallest; !least.fits()) {
    report.set_failure(least.size > 1 ? "it is larger than --max-size allows"
                                      : "it is slower than --max-latency allows");
  }
  return report;
}

}  // namespace

v1::MixResult Mix(const v1::MixTask& task, const v1::Head& head, const Targets& targets,
                  std::span<const Matrix<float>> logits) {
  const std::unique_ptr<Head> link = MakeHead(head);
  v1::MixResult result;
  std::vector<MemberOutputs> newcomers;
  for (int place = 0; place < task.subnetworks_size(); ++place) {
    if (!task.subnetworks(place).is_new()) continue;
    newcomers.push_back({*link, targets, {&logits[place]}});
    result.add_evaluations();
  }
  for (int i = 0; i < task.candidates_size(); ++i) result.add_candidates();

  // One loop over both kinds of work leaves no core idle between them.
  tbb::parallel_for(0, result.candidates_size() + result.evaluations_size(), [&](int i) {
    if (const int newcomer = i - task.candidates_size(); newcomer >= 0) {
      *result.mutable_evaluations(newcomer) =
          Evaluate(head, newcomers[newcomer].Combine(std::vector{1.0}), targets);
    } else {
      *result.mutable_candidates(i) =
          MixCandidate(task, task.candidates(i), head, {*link, targets}, logits);
    }
  });
  return result;
}

}  // namespace accrete
