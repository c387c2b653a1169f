#ifndef ACCRETE_WORKER_WORKER_H_
#define ACCRETE_WORKER_WORKER_H_

#include <stop_token>

#include "absl/status/status.h"
#include "base/blob_store.h"
#include "proto/rpc/channel.h"

namespace accrete {

// The cores that this process may use.
int AvailableCores();

// Leases and runs up to `slots` tasks at a time, on that many threads, and waits out a coordinator
// that is away. On `stop` it hands its tasks back and returns. `cache` keeps the blobs it fetches.
// Unauthenticated: the coordinator refuses the channel's token.
absl::Status RunWorker(const Channel& channel, BlobStore& cache, int slots,
                       const std::stop_token& stop);

}  // namespace accrete

#endif  // ACCRETE_WORKER_WORKER_H_
