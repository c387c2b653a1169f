#include "subnetworks/training/pilot.h"

#include <algorithm>
#include <vector>

#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/training/boosting_task.h"

namespace accrete {

int PilotRounds(int logits) { return std::clamp(80 / logits, 3, 20); }

absl::StatusOr<Pilot> FlyPilot(const FeatureList& features, const FoldInputs& inputs) {
  const Dataset& dataset = inputs.dataset();
  // So few rows would otherwise have next to no rare events. Its own sample has its own prior.
  ClassSample sample = SampleSparingRareClasses(dataset, inputs.training_head(), inputs.training,
                                                kMostPilotRows, DeriveSeed(inputs.seed, "pilot"));
  const v1::Head& description = sample.head ? *sample.head : inputs.training_head();
  const auto head = MakeHead(description);
  Pilot pilot{.rows = std::move(sample.rows)};
  ASSIGN_OR_RETURN(Booster booster,
                   StartBooster({dataset, description, features, pilot.rows, pilot.rows, 31},
                                {{"max_depth", "3"}, {"eta", "0.4"}}));
  while (booster.rounds() < PilotRounds(head->width())) RETURN_IF_ERROR(booster.AddRound());

  ASSIGN_OR_RETURN(pilot.errors, booster.WatchedOutputs());
  std::vector<double> logits(head->width());
  std::vector<double> gradient(head->width());
  for (size_t i = 0; i < pilot.rows.size(); ++i) {
    std::ranges::copy(pilot.errors[i], logits.begin());
    head->Gradient(logits, dataset.targets.of(pilot.rows[i]), gradient);
    for (size_t k = 0; k < gradient.size(); ++k)
      pilot.errors[i][k] = static_cast<float>(dataset.targets.weights[pilot.rows[i]] * gradient[k]);
  }
  ASSIGN_OR_RETURN(const std::vector<double> gains, booster.Gains());
  pilot.importances.resize(dataset.table.fields.size());
  for (size_t place = 0; const int field : features.Fields())
    pilot.importances[field] += gains[place++];
  return pilot;
}

}  // namespace accrete
