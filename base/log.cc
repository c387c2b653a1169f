#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <csignal>
#include <memory>

namespace accrete {
namespace {

std::atomic<bool> enabled = false;

}  // namespace

void Log(const std::string& event) {
  if (!enabled) return;
  static spdlog::logger logger("accrete", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.info(event);
}

void LogToStderr() {
  std::signal(SIGPIPE, SIG_IGN);  // A server outlives whoever reads its log.
  enabled = true;
}

}  // namespace accrete
