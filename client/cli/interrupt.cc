#include "client/cli/interrupt.h"

#include <atomic>
#include <chrono>
#include <csignal>

#include "base/clock.h"

namespace accrete::cli {
namespace {

std::atomic<double> first_signal_at = 0;

// Wrappers such as `timeout` send one signal twice, so a quick repeat is not an insistence.
void OnSignal(int number) {
  double first = 0;
  if (first_signal_at.compare_exchange_strong(first, SteadySeconds()) ||
      SteadySeconds() < first + 1)
    return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

// A signal handler may not run stop callbacks, so a thread does it.
Interrupt::Interrupt()
    : watcher_([this](const std::stop_token& done) {
        while (first_signal_at == 0 && !done.stop_requested()) {
          std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
        source_.request_stop();
      }) {
  std::signal(SIGINT, OnSignal);
  std::signal(SIGTERM, OnSignal);
  if (std::signal(SIGHUP, OnSignal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
}

}  // namespace accrete::cli
