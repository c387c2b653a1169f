#ifndef ACCRETE_BASE_CLOCK_H_
#define ACCRETE_BASE_CLOCK_H_

#include <chrono>
#include <functional>

namespace accrete {

// Seconds since an arbitrary moment, never going back. Tests pass their own.
using Clock = std::function<double()>;

inline double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace accrete

#endif  // ACCRETE_BASE_CLOCK_H_
