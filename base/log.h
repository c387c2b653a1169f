#ifndef ACCRETE_BASE_LOG_H_
#define ACCRETE_BASE_LOG_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <variant>

#include "absl/strings/string_view.h"

namespace accrete {

struct LogField {
  absl::string_view name;
  std::variant<std::string, int64_t, uint64_t, double> value;
};

// Writes one line of JSON for an event of a long-running process. It never waits for the log's
// reader: if that falls far behind, the oldest lines are dropped. So are all before LogToStderr.
//
//   Log("job_ended", {{"job", id}, {"reason", reason}});
void Log(absl::string_view event, std::initializer_list<LogField> fields = {});
void LogToStderr();

}  // namespace accrete

#endif  // ACCRETE_BASE_LOG_H_
