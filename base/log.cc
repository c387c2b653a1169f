#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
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

void LogToStderr() { enabled = true; }

}  // namespace accrete
