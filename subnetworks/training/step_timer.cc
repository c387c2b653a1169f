#include "subnetworks/training/step_timer.h"

#include "base/clock.h"

namespace accrete {

void StepTimer::Begin(int64_t step) {
  if (journal_ == nullptr || step < next_step_) return;
  while (next_step_ <= step) next_step_ *= 10;
  Span& whole = *spans_.add_details();
  whole.set_kind(Span::STEP);
  whole.set_step(step);
  whole.set_start(SteadySeconds());
  whole.set_end(whole.start());
}

void StepTimer::Lap(Span::Kind kind, const std::string& layer) {
  if (!is_timing()) return;
  const double end = SteadySeconds();
  Span& whole = *spans_.mutable_details(0);
  Span& lap = *spans_.add_details();
  lap.set_kind(kind);
  lap.set_layer(layer);
  lap.set_start(whole.end());
  lap.set_end(end);
  // A small layer is quicker than this bookkeeping, which is left between the laps.
  whole.set_end(SteadySeconds());
}

Plan::LayerHook StepTimer::LapsOf(Span::Kind pass) {
  if (!is_timing()) return {};
  return [this, pass](const std::string& layer) { Lap(pass, layer); };
}

void StepTimer::End() {
  if (!is_timing()) return;
  Lap(Span::UPDATE);
  journal_->Add(spans_);
  spans_.Clear();
}

}  // namespace accrete
