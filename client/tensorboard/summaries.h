#ifndef ACCRETE_CLIENT_TENSORBOARD_SUMMARIES_H_
#define ACCRETE_CLIENT_TENSORBOARD_SUMMARIES_H_

// A search as AdaNet's runs and tags, which docs/watching.md lists. The caller flushes the folder.

#include "accrete/v1/activity.pb.h"
#include "accrete/v1/report.pb.h"
#include "client/tensorboard/log_folder.h"

namespace accrete::tensorboard {

// A stretch of one fold's training curve, over that subnetwork's own steps.
absl::Status AddCurves(const v1::Activity& activity, LogFolder& folder);

// Everything in the report, with the iteration for its step.
absl::Status AddIteration(const v1::IterationReport& report, LogFolder& folder);

}  // namespace accrete::tensorboard

#endif  // ACCRETE_CLIENT_TENSORBOARD_SUMMARIES_H_
