#include "ensemble/mixing/mix.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "ensemble/metrics/metrics.h"
#include "ensemble/mixing/base_rate.h"
#include "ensemble/mixing/descent.h"
#include "ensemble/mixing/evaluator.h"
#include "ensemble/mixing/exact.h"
#include "ensemble/mixing/judge.h"
#include "proto/spec/metric.h"
#include "proto/spec/resolve.h"
#include "table/split/folds.h"

namespace accrete {
namespace {

using Candidate = v1::MixTask::Candidate;

Footprint FootprintOf(const v1::Cost& cost, const v1::Cost& bounds) {
  const auto share = [](double used, double bound) { return bound > 0 ? used / bound : 0; };
  return {share(static_cast<double>(cost.bytes()), static_cast<double>(bounds.bytes())),
          share(cost.latency(), bounds.latency())};
}

class Mixer {
 public:
  Mixer(const v1::MixTask& task, const MixInputs& inputs)
      : task_(task),
        inputs_(inputs),
        head_(MakeHead(inputs.head)),
        fits_on_held_out_(task.mixing().rows() == v1::MixingSpec::HELD_OUT),
        fitting_(fits_on_held_out_ ? inputs.held_out : inputs.training),
        judge_(inputs.head, inputs.held_out.targets),
        parts_(fits_on_held_out_ ? judge_.parts() : MixingParts(fitting_.targets)) {}

  v1::MixResult Run() {
    v1::MixResult result;
    std::vector<int> newcomers;
    for (int place = 0; place < task_.subnetworks_size(); ++place) {
      if (!task_.subnetworks(place).is_new()) continue;
      newcomers.push_back(place);
      result.add_evaluations();
    }
    for (const Candidate& candidate : task_.candidates()) {
      fitted_.push_back(Start(candidate));
      result.add_candidates();
    }
    // One loop over both kinds of work leaves no core idle between them.
    const int candidates = task_.candidates_size();
    tbb::parallel_for(0, candidates + result.evaluations_size(), [&](int i) {
      if (i < candidates) return Solve(task_.candidates(i), fitted_[i]);
      *result.mutable_evaluations(i - candidates) = EvaluateAlone(newcomers[i - candidates]);
    });
    TakeSteps(result);
    tbb::parallel_for(0, candidates, [&](int i) {
      Report(task_.candidates(i), fitted_[i], *result.mutable_candidates(i));
    });
    return result;
  }

 private:
  v1::Evaluation EvaluateAlone(int place) const {
    const Matrix<float>& own = inputs_.held_out.subnetworks[place].logits;
    Matrix<double> logits(own.rows(), own.columns());
    std::ranges::copy(own.values(), logits.values().begin());
    return judge_.Evaluate(logits);
  }

  FittedMixture Start(const Candidate& candidate) const {
    FittedMixture fitted{Mixture(task_, candidate, inputs_.head, fitting_)};
    const v1::CandidateReport& incumbent = task_.incumbent();
    const bool is_warm = fitted.whole.options().warm_start();
    const bool is_cross_fitted = SolvesExactly(candidate.ensembler()) ||
                                 (HasOptimizer(candidate.ensembler()) && !inputs_.trains_on_all) ||
                                 (is_warm && !incumbent.without_part().empty());
    if (is_cross_fitted && fits_on_held_out_)
      fitted.without_part.assign(kMixingParts, fitted.whole);
    if (!is_warm) return fitted;
    fitted.whole.StartFrom(incumbent, inputs_.head);
    for (int part = 0; part < std::ssize(fitted.without_part); ++part) {
      fitted.without_part[part].StartFrom(
          part < incumbent.without_part_size() ? incumbent.without_part(part) : incumbent,
          inputs_.head);
    }
    return fitted;
  }

  std::vector<Footprint> FootprintsOf(const Candidate& candidate) const {
    std::vector<Footprint> footprints;
    for (const int place : candidate.members())
      footprints.push_back(FootprintOf(task_.subnetworks(place).cost(), task_.bounds()));
    return footprints;
  }

  void Solve(const Candidate& candidate, FittedMixture& fitted) const {
    if (!SolvesExactly(candidate.ensembler())) return;
    WeightProblem problem;
    for (const int place : candidate.members())
      problem.start.push_back(task_.subnetworks(place).weight());
    const std::vector<Footprint> footprints = FootprintsOf(candidate);
    if (candidate.prune() && std::ranges::min(footprints, {}, &Footprint::share).share() > 0)
      problem.footprints = footprints;
    const auto solve = [&](const Targets& targets, FittedMixture& mixture) {
      SolveExactly(inputs_.head, fitting_, targets, parts_, problem, mixture);
      if (MatchesBaseRate(candidate.ensembler(), inputs_.head))
        MatchBaseRate(inputs_.head, fitting_, parts_, mixture);
    };
    solve(fitting_.targets, fitted);
    if (!Decides(inputs_.head) || !inputs_.head.has_metric()) return;

    // Weights that were fitted to a metric of classes itself would chase its noise and spoil the
    // probabilities. So it says which rows count for the loss, and whether that did better.
    const Judge::Verdict plain = judge_.Weigh(HeldOutLogits(fitted));
    if (!std::isfinite(plain.merit)) return;
    for (size_t j = 0; j < problem.start.size(); ++j) problem.start[j] = fitted.whole.NormOf(j);
    FittedMixture focused = fitted;
    solve(FocusOnDoubt(inputs_.head, plain.decision, fitted.whole.Combine(fitting_),
                       fitting_.targets),
          focused);
    if (judge_.Weigh(HeldOutLogits(focused)).merit > plain.merit) fitted = std::move(focused);
  }

  std::optional<Mixture> RestoreIncumbent() const {
    if (!task_.has_incumbent()) return std::nullopt;
    Candidate candidate;
    *candidate.mutable_ensembler() = task_.incumbent().ensembler();
    for (const v1::CandidateReport::Member& member : task_.incumbent().members()) {
      const auto& all = task_.subnetworks();
      candidate.add_members(static_cast<int>(
          std::ranges::find(all, member.name(), &v1::MixTask::Subnetwork::name) - all.begin()));
    }
    Mixture mixture(task_, candidate, inputs_.head, fitting_);
    mixture.StartFrom(task_.incumbent(), inputs_.head);
    return mixture;
  }

  // Trains the weights that have an optimiser, and takes the moving averages if those select.
  void TakeSteps(v1::MixResult& result) {
    const bool averages = task_.selection().has_moving_average();
    std::optional<Mixture> incumbent = averages ? RestoreIncumbent() : std::nullopt;
    std::vector<Runner> runners;
    for (int i = 0; i < task_.candidates_size(); ++i) {
      const bool learns = HasOptimizer(task_.candidates(i).ensembler());
      if (learns || averages) runners.push_back({&fitted_[i].whole, learns});
    }
    if (incumbent) runners.push_back({&*incumbent});
    for (int i = 0; i < task_.candidates_size(); ++i) {
      if (!HasOptimizer(task_.candidates(i).ensembler())) continue;
      for (int part = 0; part < std::ssize(fitted_[i].without_part); ++part)
        runners.push_back({&fitted_[i].without_part[part], /*learns=*/true, part});
    }
    RunBatches(task_, inputs_, fitting_, parts_, runners);
    for (int i = 0; averages && i < task_.candidates_size(); ++i)
      result.mutable_candidates(i)->set_score(runners[i].moving_average);
    if (incumbent) result.set_incumbent_score(runners[task_.candidates_size()].moving_average);
  }

  // Each row's, under weights that were fitted without it.
  Matrix<double> HeldOutLogits(const FittedMixture& fitted) const {
    if (fitted.without_part.empty()) return fitted.whole.Combine(inputs_.held_out);
    Matrix<double> logits(parts_.size(), head_->width());
    for (size_t row = 0; row < logits.rows(); ++row)
      fitted.without_part[parts_[row]].Combine(inputs_.held_out, row, logits[row]);
    return logits;
  }

  // Gives the sum of their shares of the bounds.
  double ListMembers(const Candidate& candidate, const Mixture& mixture,
                     v1::CandidateReport& report) const {
    const std::vector<Footprint> footprints = FootprintsOf(candidate);
    Footprint total;
    double shares = 0;
    v1::Cost weights;
    for (size_t j = 0; j < mixture.members(); ++j) {
      if (candidate.prune() && mixture.NormOf(j) == 0) continue;
      v1::CandidateReport::Member& member = *report.add_members();
      mixture.Describe(j, inputs_.head, member);
      if (!member.weights().empty()) weights.set_bytes(weights.bytes() + member.ByteSizeLong());
      report.set_complexity(report.complexity() +
                            task_.subnetworks(mixture.PlaceOf(j)).complexity());
      total += footprints[j];
      shares += footprints[j].share();
    }
    total += FootprintOf(weights, task_.bounds());
    const Footprint smallest = std::ranges::min(footprints, {}, &Footprint::share);
    if (const Footprint least = smallest.fits() ? total : smallest; !least.fits()) {
      report.set_failure(least.size > 1 ? "it is larger than --max-size allows"
                                        : "it is slower than --max-latency allows");
    }
    return shares;
  }

  // For held-out predictions, and for later warm starts, whose own cross-fits must not have seen
  // their parts either.
  void KeepCrossFits(const Candidate& candidate, const FittedMixture& fitted,
                     v1::CandidateReport& report) const {
    for (Mixture mixture : fitted.without_part) {
      if (SolvesExactly(candidate.ensembler()) && candidate.prune())
        mixture.KeepMembersOf(fitted.whole);
      v1::CandidateReport& kept = *report.add_without_part();
      *kept.mutable_ensembler() = candidate.ensembler();
      mixture.DescribeBiases(inputs_.head, kept);
      for (size_t j = 0; j < mixture.members(); ++j) {
        if (!candidate.prune() || fitted.whole.NormOf(j) > 0)
          mixture.Describe(j, inputs_.head, *kept.add_members());
      }
    }
  }

  // Gives it what selects in place of the objective, unless that is a moving average or nothing.
  void Score(const FittedMixture& fitted, const Matrix<double>& logits,
             v1::CandidateReport& report) const {
    if (task_.selection().has_evaluator()) {
      const v1::SelectionSpec::Evaluator& evaluator = task_.selection().evaluator();
      v1::Head head = inputs_.head;
      if (report.has_decision()) *head.mutable_decision() = report.decision();
      report.set_score(evaluator.rows() == v1::MixingSpec::TRAINING
                           ? ScoreByEvaluator(evaluator, head,
                                              fitted.whole.Combine(inputs_.training),
                                              inputs_.training.targets, report.penalty())
                           : ScoreByEvaluator(evaluator, head, logits, inputs_.held_out.targets,
                                              report.penalty()));
    } else if (inputs_.head.has_metric() && !task_.selection().has_moving_average()) {
      const auto& scores = report.evaluation().scores();
      const bool is_defined =
          !scores.empty() && scores[0].metric() == NameOf(inputs_.head.metric().name());
      report.set_score(is_defined ? scores[0].value() : kGap);
    }
  }

  void Report(const Candidate& candidate, const FittedMixture& fitted,
              v1::CandidateReport& report) const {
    const Outputs& held_out = inputs_.held_out;
    report.set_name(candidate.name());
    *report.mutable_ensembler() = candidate.ensembler();
    const double shares = ListMembers(candidate, fitted.whole, report);
    fitted.whole.DescribeBiases(inputs_.head, report);
    if (task_.has_warm_starts() || !task_.with_last_layers())
      KeepCrossFits(candidate, fitted, report);
    const Matrix<double> logits = HeldOutLogits(fitted);
    judge_.Report(logits, report);
    // A few exact weights hardly flatter the rows that they were fitted on. A matrix would.
    const double loss =
        SolvesExactly(candidate.ensembler())
            ? MeasureLoss(*head_, fitted.whole.Combine(held_out), held_out.targets).mean
            : report.evaluation().loss();
    report.set_penalty(fitted.whole.Penalty() + Footprint::kCharge * loss * shares);
    report.set_objective(loss + report.penalty());

    Score(fitted, logits, report);
    if (!report.failure().empty()) return;
    if (!std::isfinite(report.score())) report.set_failure("its score is not a finite number");
    if (!std::isfinite(report.objective()))
      report.set_failure("its objective is not a finite number");
  }

  const v1::MixTask& task_;
  const MixInputs& inputs_;
  const std::unique_ptr<Head> head_;
  const bool fits_on_held_out_;
  const Outputs& fitting_;
  const Judge judge_;
  const std::vector<int> parts_;       // Of the fitting rows.
  std::vector<FittedMixture> fitted_;  // By candidate.
};

}  // namespace

v1::MixResult Mix(const v1::MixTask& task, const MixInputs& inputs) {
  return Mixer(task, inputs).Run();
}

}  // namespace accrete
