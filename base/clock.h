#ifndef ACCRETE_BASE_CLOCK_H_
#define ACCRETE_BASE_CLOCK_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>

namespace accrete {

// Seconds since an arbitrary moment, never going back. Tests pass their own.
using Clock = std::function<double()>;

using Seconds = std::chrono::duration<double>;

inline double SteadySeconds() {
  return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// For showing to people. It jumps when the machine's clock is set.
inline double UnixSeconds() {
  return Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// False if `stop` has cut it short.
inline bool Sleep(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, Seconds(seconds), [] { return false; });
  return !stop.stop_requested();
}

}  // namespace accrete

#endif  // ACCRETE_BASE_CLOCK_H_
