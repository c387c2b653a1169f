#ifndef ACCRETE_SERVER_COORDINATOR_OPTIONS_H_
#define ACCRETE_SERVER_COORDINATOR_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <string>

#include "base/clock.h"
#include "base/secret.h"

namespace accrete {

// docs/operations.md explains these to operators.
struct CoordinatorOptions {
  double lease_seconds = 10;
  double checkpoint_seconds = 30;  // 0 is never.

  uint64_t max_upload_bytes = 16'000'000'000;
  uint64_t max_activity_bytes = 32'000'000;  // With 0, workers are not asked for any.
  // These two are for each user.
  size_t max_jobs = 1000;  // Unfinished ones. Uploads that await their jobs have the same limit.
  size_t max_streams = 100;

  // A simulation brings its own.
  Clock clock = SteadySeconds;
  std::function<std::string(size_t bytes)> new_id = RandomHex;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_OPTIONS_H_
