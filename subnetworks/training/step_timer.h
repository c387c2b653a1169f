#ifndef ACCRETE_SUBNETWORKS_TRAINING_STEP_TIMER_H_
#define ACCRETE_SUBNETWORKS_TRAINING_STEP_TIMER_H_

#include <cstdint>
#include <string>

#include "subnetworks/net/plan.h"
#include "subnetworks/training/journal.h"

namespace accrete {

// Times a net's steps 1, 10, 100 and so on, layer by layer. Any other step neither reads the clock
// nor allocates.
class StepTimer {
 public:
  using Span = v1::Activity::Span;

  // `journal` outlives the timer. Without one, no step is timed.
  explicit StepTimer(Journal* journal) : journal_(journal) {}

  void Begin(int64_t step);
  // The time since the last lap went to this.
  void Lap(Span::Kind kind, const std::string& layer = {});
  // Makes a lap of each layer in a pass.
  Plan::LayerHook LapsOf(Span::Kind pass);
  // The last lap was the update.
  void End();

 private:
  bool is_timing() const { return !spans_.details().empty(); }

  Journal* const journal_;
  int64_t next_step_ = 1;
  v1::Activity spans_;  // The step, which ends with its latest lap, and then the laps.
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_STEP_TIMER_H_
