#include "ensemble/mixing/mixture.h"

#include <algorithm>
#include <cmath>

#include "ensemble/mixing/base_rate.h"
#include "ensemble/model/weights.h"
#include "proto/spec/resolve.h"

namespace accrete {

Mixture::Mixture(const v1::MixTask& task, const v1::MixTask::Candidate& candidate,
                 const v1::Head& head, const Outputs& outputs)
    : options_(candidate.ensembler().complexity_regularized()),
      is_matrix_(WeighsLastLayers(candidate.ensembler())) {
  for (const HeadPart& part : PartsOf(head)) logits_.push_back(part.logits);
  for (const int place : candidate.members()) {
    const v1::MixTask::Subnetwork& subnetwork = task.subnetworks(place);
    Member& member = members_.emplace_back(Member{
        subnetwork.name(), place, options_.lambda() * subnetwork.complexity() + options_.beta()});
    for (size_t h = 0; h < logits_.size(); ++h) {
      size_t count = options_.weights() == options_.SCALAR ? 1 : logits_[h].size;
      if (is_matrix_) count *= outputs.subnetworks[place].last_layer_of_head[h].size;
      member.weights.push_back({weight_count_, count});
      weight_count_ += count;
    }
  }
  values_.assign(weight_count_, is_matrix_ ? 0 : 1.0 / candidate.members_size());
  if (options_.bias() || MatchesBaseRate(candidate.ensembler(), head))
    values_.resize(weight_count_ + LogitWidth(head));
}

void Mixture::StartFrom(const v1::CandidateReport& winner, const v1::Head& head) {
  v1::Manifest earlier;
  DescribeWinner(winner, head, earlier);
  if (earlier.weighs_last_layers() != is_matrix_) return;
  bool has_all = true;
  for (const v1::Manifest::Member& old : earlier.members()) {
    const auto member = std::ranges::find(members_, old.name(), &Member::name);
    has_all &= member != members_.end();
    for (int h = 0;
         member != members_.end() && h < std::min(old.weights_size(), earlier.heads_size()); ++h) {
      if (std::cmp_equal(old.weights(h).values_size(), member->weights[h].size))
        std::ranges::copy(old.weights(h).values(), member->weights[h].Of(values()).begin());
    }
  }
  std::vector<double> old_biases;
  for (const v1::HeadWeights& bias : winner.biases())
    old_biases.insert(old_biases.end(), bias.values().begin(), bias.values().end());
  if (has_all && old_biases.size() == biases().size())
    std::ranges::copy(old_biases, values().subspan(weight_count_).begin());
}

void Mixture::KeepMembersOf(const Mixture& other) {
  for (size_t head = 0; head < logits_.size(); ++head) {
    double total = 0;
    double kept = 0;
    for (size_t j = 0; j < members(); ++j) {
      total += WeightsOf(j, head)[0];
      if (other.NormOf(j) == 0) WeightsOf(j, head)[0] = 0;
      kept += WeightsOf(j, head)[0];
    }
    for (size_t j = 0; j < members() && kept > 0; ++j) WeightsOf(j, head)[0] *= total / kept;
  }
}

double Mixture::NormOf(size_t member) const {
  double norm = 0;
  for (const Slice weights : members_[member].weights) {
    for (const double weight : weights.Of(std::span(values_))) norm += std::abs(weight);
  }
  return norm;
}

double Mixture::Penalty() const {
  double penalty = 0;
  for (size_t member = 0; member < members(); ++member) penalty += PriceOf(member) * NormOf(member);
  return penalty;
}

std::span<const float> Mixture::InputOf(const Member& member, size_t head, const Outputs& outputs,
                                        size_t row) const {
  const Output& output = outputs.subnetworks[member.place];
  return is_matrix_ ? output.last_layer_of_head[head].Of(output.last_layers[row])
                    : logits_[head].Of(output.logits[row]);
}

void Mixture::Combine(const Outputs& outputs, size_t row, std::span<double> logits) const {
  std::ranges::fill(logits, 0.0);
  std::ranges::copy(biases(), logits.begin());
  for (const Member& member : members_) {
    for (size_t h = 0; h < logits_.size(); ++h) {
      AddWeighted(member.weights[h].Of(std::span(values_)), is_matrix_,
                  InputOf(member, h, outputs, row), logits_[h].Of(logits));
    }
  }
}

Matrix<double> Mixture::Combine(const Outputs& outputs) const {
  Matrix<double> logits(outputs.targets.size(), logits_.back().first + logits_.back().size);
  for (size_t row = 0; row < logits.rows(); ++row) Combine(outputs, row, logits[row]);
  return logits;
}

void Mixture::AddGradient(const Outputs& outputs, size_t row, std::span<const double> slopes,
                          std::span<double> gradient) const {
  for (size_t k = 0; k < biases().size(); ++k) gradient[weight_count_ + k] += slopes[k];
  for (const Member& member : members_) {
    for (size_t h = 0; h < logits_.size(); ++h) {
      const std::span<const float> input = InputOf(member, h, outputs, row);
      const std::span<const double> own = logits_[h].Of(slopes);
      const std::span<double> sums = member.weights[h].Of(gradient);
      for (size_t i = 0; i < input.size(); ++i) {
        if (!is_matrix_) sums[std::min(i, sums.size() - 1)] += input[i] * own[i];
        for (size_t k = 0; is_matrix_ && k < own.size(); ++k)
          sums[i * own.size() + k] += input[i] * own[k];
      }
    }
  }
}

void Mixture::AddPenaltyGradient(std::span<double> gradient) const {
  // A weight that is held at 0 from below has only the one side.
  const bool is_signed = is_matrix_ || options_.negative();
  for (const Member& member : members_) {
    for (const auto [first, size] : member.weights) {
      for (size_t i = first; i < first + size; ++i) {
        if (values_[i] != 0 || !is_signed) gradient[i] += std::copysign(member.price, values_[i]);
      }
    }
  }
}

void Mixture::Describe(size_t member, const v1::Head& head,
                       v1::CandidateReport::Member& report) const {
  const std::vector<Slice>& slices = members_[member].weights;
  report.set_name(members_[member].name);
  if (slices.size() == 1 && slices.front().size == 1 && !is_matrix_)
    return report.set_weight(values_[slices.front().first]);
  report.set_weight(NormOf(member) / static_cast<double>(slices.size()));
  for (auto slice = slices.begin(); const HeadPart& part : PartsOf(head)) {
    const std::span<const double> own = (slice++)->Of(std::span(values_));
    v1::HeadWeights& weights = *report.add_weights();
    weights.set_head(part.head.name());
    weights.mutable_values()->Assign(own.begin(), own.end());
  }
}

void Mixture::DescribeBiases(const v1::Head& head, v1::CandidateReport& report) const {
  if (biases().empty()) return;
  for (const HeadPart& part : PartsOf(head)) {
    v1::HeadWeights& bias = *report.add_biases();
    bias.set_head(part.head.name());
    bias.mutable_values()->Assign(part.logits.Of(biases()).begin(), part.logits.Of(biases()).end());
  }
}

}  // namespace accrete
