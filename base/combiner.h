#ifndef ACCRETE_BASE_COMBINER_H_
#define ACCRETE_BASE_COMBINER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace accrete {

// Has one of the threads that come at the same time do the work of them all, so that they share a
// fixed cost. A thread that comes alone waits for nobody. Thread-safe.
class Combiner {
 public:
  using Work = std::function<void()>;
  // It pays the cost, and calls `batch` once. That does all the work that has come by then.
  using Frame = std::function<void(const Work& batch)>;

  explicit Combiner(Frame frame) : frame_(std::move(frame)) {}

  // Returns once the frame that did `work` has.
  void Run(const Work& work);

 private:
  struct Caller {
    const Work& work;
    bool is_done = false;
    std::condition_variable wake;
  };

  const Frame frame_;
  std::mutex mutex_;  // Guards the callers.
  std::deque<Caller*> callers_;
};

}  // namespace accrete

#endif  // ACCRETE_BASE_COMBINER_H_
