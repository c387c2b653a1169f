#include "ensemble/model/weights.h"

namespace accrete {

void DescribeWinner(const v1::CandidateReport& winner, const v1::Head& head,
                    v1::Manifest& manifest) {
  *manifest.mutable_heads() = ListHeads(head);
  if (winner.has_decision()) *manifest.mutable_heads(0)->mutable_decision() = winner.decision();
  *manifest.mutable_biases() = winner.biases();
  manifest.set_weighs_last_layers(winner.ensembler().complexity_regularized().weights() ==
                                  v1::EnsemblerSpec::ComplexityRegularized::MATRIX);
  for (const v1::CandidateReport::Member& chosen : winner.members()) {
    v1::Manifest::Member& member = *manifest.add_members();
    member.set_name(chosen.name());
    *member.mutable_weights() = chosen.weights();
    if (!member.weights().empty()) continue;
    v1::HeadWeights& only = *member.add_weights();
    only.set_head(head.name());
    only.add_values(chosen.weight());
  }
}

}  // namespace accrete
