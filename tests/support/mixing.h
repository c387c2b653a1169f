#ifndef ACCRETE_TESTS_SUPPORT_MIXING_H_
#define ACCRETE_TESTS_SUPPORT_MIXING_H_

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "ensemble/mixing/mix.h"
#include "tests/support/tables.h"

namespace accrete {

// With one candidate of all the subnetworks, which have these complexities and are named m0, m1...
inline v1::MixTask MixTaskOf(const std::string& yaml, const std::vector<double>& complexities) {
  const v1::JobSpec spec = Spec(yaml);
  v1::MixTask task;
  *task.mutable_mixing() = spec.mixing();
  *task.mutable_selection() = spec.selection();
  v1::MixTask::Candidate& candidate = *task.add_candidates();
  *candidate.mutable_ensembler() = spec.ensemblers(0);
  for (const double complexity : complexities) {
    candidate.add_members(task.subnetworks_size());
    task.add_subnetworks()->set_complexity(complexity);
    task.mutable_subnetworks()->rbegin()->set_name(absl::StrCat("m", task.subnetworks_size() - 1));
  }
  return task;
}

inline std::vector<double> WeightsOf(const v1::CandidateReport& report) {
  std::vector<double> weights;
  for (const v1::CandidateReport::Member& member : report.members())
    weights.push_back(member.weight());
  return weights;
}

// Subnetworks whose logits are standard normal, on the data set's rows.
inline MixInputs RandomOutputs(const v1::Head& head, Targets targets, size_t subnetworks) {
  MixInputs inputs{head, {std::move(targets)}};
  Random random(1);
  for (size_t j = 0; j < subnetworks; ++j) {
    Matrix<float> logits(inputs.held_out.targets.size(), LogitWidth(head));
    for (float& logit : logits.values()) logit = static_cast<float>(random.Normal());
    inputs.held_out.subnetworks.push_back({std::move(logits)});
  }
  return inputs;
}

}  // namespace accrete

#endif  // ACCRETE_TESTS_SUPPORT_MIXING_H_
