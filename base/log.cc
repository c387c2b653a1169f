#include "base/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <memory>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"

namespace accrete {

void Log(absl::string_view event, std::initializer_list<LogField> fields) {
  const std::shared_ptr<spdlog::logger> logger = spdlog::get("accrete");
  if (logger == nullptr) return;
  nlohmann::ordered_json line = {
      {"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone())},
      {"event", std::string(event)}};
  for (const LogField& field : fields)
    std::visit([&](const auto& value) { line[std::string(field.name)] = value; }, field.value);
  logger->info(line.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace));
}

void LogToStderr() {
  constexpr size_t kQueuedLines = 4096;
  std::signal(SIGPIPE, SIG_IGN);  // A server outlives whoever reads its log.
  spdlog::init_thread_pool(kQueuedLines, /*thread_count=*/1);
  spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("accrete")->set_pattern("%v");
}

}  // namespace accrete
