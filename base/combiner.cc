#include "base/combiner.h"

#include <vector>

namespace accrete {

void Combiner::Run(const Work& work) {
  Caller self{work};
  std::unique_lock lock(mutex_);
  callers_.push_back(&self);
  self.wake.wait(lock, [&] { return self.is_done || callers_.front() == &self; });
  if (self.is_done) return;

  std::vector<Caller*> batch;
  lock.unlock();
  frame_([&] {
    lock.lock();
    batch.assign(callers_.begin(), callers_.end());
    lock.unlock();
    for (const Caller* caller : batch) caller->work();
  });
  lock.lock();
  for (Caller* caller : batch) {
    callers_.pop_front();
    caller->is_done = true;
    caller->wake.notify_one();
  }
  if (!callers_.empty()) callers_.front()->wake.notify_one();
}

}  // namespace accrete
