#ifndef ACCRETE_ENSEMBLE_MIXING_MIXTURE_H_
#define ACCRETE_ENSEMBLE_MIXING_MIXTURE_H_

#include <span>
#include <vector>

#include "accrete/v1/task.pb.h"
#include "ensemble/mixing/outputs.h"

namespace accrete {

// The weights and biases of one candidate, for all heads, in one vector. Members count in the
// candidate's order.
class Mixture {
 public:
  // As its ensembler starts it, warm or not. Any `outputs` of the task will do, for their widths.
  Mixture(const v1::MixTask& task, const v1::MixTask::Candidate& candidate, const v1::Head& head,
          const Outputs& outputs);
  // Takes over what fits of a winner's weights. It takes the biases too, unless it lacks a member.
  void StartFrom(const v1::CandidateReport& winner, const v1::Head& head);

  // Hands the weights of the members that have none in `other` to the rest, in proportion. It is
  // for scalar weights from 0 up.
  void KeepMembersOf(const Mixture& other);

  const v1::EnsemblerSpec::ComplexityRegularized& options() const { return options_; }
  size_t members() const { return members_.size(); }
  // Among the task's subnetworks.
  int PlaceOf(size_t member) const { return members_[member].place; }
  // Its lambda r + beta.
  double PriceOf(size_t member) const { return members_[member].price; }

  // All the weights, and then the biases.
  std::span<double> values() { return values_; }
  size_t weight_count() const { return weight_count_; }
  std::span<double> WeightsOf(size_t member, size_t head) {
    return members_[member].weights[head].Of(values());
  }
  // Of its weights' absolute values, over all heads.
  double NormOf(size_t member) const;
  double Penalty() const;

  void Combine(const Outputs& outputs, size_t row, std::span<double> logits) const;
  Matrix<double> Combine(const Outputs& outputs) const;
  // These add to the gradient by values(): what a row's `slopes` by the logits give, and the
  // penalty's.
  void AddGradient(const Outputs& outputs, size_t row, std::span<const double> slopes,
                   std::span<double> gradient) const;
  void AddPenaltyGradient(std::span<double> gradient) const;

  // Its weights, as a report has them.
  void Describe(size_t member, const v1::Head& head, v1::CandidateReport::Member& report) const;
  void DescribeBiases(const v1::Head& head, v1::CandidateReport& report) const;

 private:
  struct Member {
    std::string name;
    int place = 0;
    double price = 0;
    std::vector<Slice> weights;  // By head.
  };

  std::span<const float> InputOf(const Member& member, size_t head, const Outputs& outputs,
                                 size_t row) const;
  std::span<const double> biases() const { return std::span(values_).subspan(weight_count_); }

  v1::EnsemblerSpec::ComplexityRegularized options_;
  bool is_matrix_;
  std::vector<Slice> logits_;  // By head.
  std::vector<Member> members_;
  size_t weight_count_ = 0;
  std::vector<double> values_;
};

// A candidate's mixture, and for each part of the rows one that was fitted without it. There are
// none of those if it was not fitted on the rows that score it.
struct FittedMixture {
  Mixture whole;
  std::vector<Mixture> without_part;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_MIXTURE_H_
