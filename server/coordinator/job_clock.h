#ifndef ACCRETE_SERVER_COORDINATOR_JOB_CLOCK_H_
#define ACCRETE_SERVER_COORDINATOR_JOB_CLOCK_H_

#include <optional>

namespace accrete {

// A job's own time, which runs only while it has a task running.
class JobClock {
 public:
  explicit JobClock(double elapsed) : elapsed_(elapsed) {}

  double Elapsed(double now) const { return running_ ? elapsed_ + (now - *changed_at_) : elapsed_; }

  // A job that is `alone` waits between two tasks for nothing but its own bookkeeping. That counts,
  // or a `fit` would run over by the sum of many such moments.
  void Run(double now, bool alone) {
    constexpr double kLongestBookkeeping = 1;
    if (running_) return;
    if (alone && changed_at_ && now - *changed_at_ < kLongestBookkeeping)
      elapsed_ += now - *changed_at_;
    changed_at_ = now;
    running_ = true;
  }

  void Pause(double now) {
    if (!running_) return;
    elapsed_ = Elapsed(now);
    changed_at_ = now;
    running_ = false;
  }

 private:
  double elapsed_;
  std::optional<double> changed_at_;
  bool running_ = false;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_JOB_CLOCK_H_
