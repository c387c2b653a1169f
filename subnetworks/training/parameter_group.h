#ifndef ACCRETE_SUBNETWORKS_TRAINING_PARAMETER_GROUP_H_
#define ACCRETE_SUBNETWORKS_TRAINING_PARAMETER_GROUP_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "base/blob.h"
#include "subnetworks/net/plan.h"

namespace accrete {

// The servers that hold a replicated net's parameters and apply its optimiser, as one replica sees
// them: with whole vectors. parameters.proto explains the terms. One thread uses it, and an error
// ends that replica's attempt.
class ParameterGroup {
 public:
  struct Layout {
    v1::OptimizerSpec optimizer;
    std::span<const Plan::Segment> segments;
    int64_t total_steps = 0;
    int parts_per_step = 1;
  };
  // All of the optimiser's state but the parameters. Empty averages are zeros.
  struct Averages {
    int64_t steps = 0;
    std::vector<float> means;
    std::vector<float> squares;
  };
  struct Part {
    int64_t step = 0;
    int index = 0;
  };
  struct Turn {
    std::optional<Part> part;
    int64_t steps = 0;
    bool leads = false;
    double time_used = 0;
    int64_t notes_steps = 0;
  };

  virtual ~ParameterGroup() = default;

  virtual int replicas() const = 0;
  virtual bool is_synchronous() const = 0;

  // Call it first.
  virtual absl::Status Open(const Layout& layout, std::span<const float> parameters,
                            const Averages& averages) = 0;
  virtual absl::StatusOr<Turn> Claim(double time_used) = 0;
  // As of the last turn, or later. `averages` may be null.
  virtual absl::Status Pull(std::span<float> parameters, Averages* averages) = 0;
  // For the last turn's part.
  virtual absl::Status Push(std::span<const float> gradients, double rate_factor) = 0;
  virtual absl::Status KeepNotes(int64_t steps, const Blob& checkpoint) = 0;
  virtual absl::StatusOr<Blob> GetNotes() = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_PARAMETER_GROUP_H_
