#ifndef ACCRETE_PROTO_RPC_RETRY_H_
#define ACCRETE_PROTO_RPC_RETRY_H_

#include <algorithm>
#include <functional>
#include <stop_token>

#include "base/clock.h"
#include "base/status.h"

namespace accrete {

// Calls `attempt` until it succeeds, `is_worth_retrying` denies its failure or `stop` comes, and
// gives its last result. The pauses between the calls grow to a second.
template <typename Attempt>
auto Retry(Attempt attempt, const std::function<bool(const absl::Status&)>& is_worth_retrying,
           const std::stop_token& stop = {}) {
  for (double pause = 0.05;; pause = std::min(1.5 * pause, 1.0)) {
    auto result = attempt();
    if (result.ok() || !is_worth_retrying(StatusOf(result)) || !Sleep(pause, stop)) return result;
  }
}

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_RETRY_H_
