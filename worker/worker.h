#ifndef ACCRETE_WORKER_WORKER_H_
#define ACCRETE_WORKER_WORKER_H_

#include <memory>
#include <stop_token>

#include "absl/status/status.h"
#include "base/blob_store.h"
#include "proto/rpc/channel.h"

namespace accrete {

// The cores that this process may use.
int AvailableCores();

// Leases and runs up to `slots` tasks at a time, on that many threads.
class Worker {
 public:
  // `cache` keeps the blobs that it fetches, and outlives it. This sets the size of oneTBB's pool,
  // so no other thread may be starting oneTBB meanwhile.
  Worker(const Channel& channel, BlobStore& cache, int slots);
  ~Worker();

  // Works until `stop`, and then hands its tasks back. It waits out a coordinator that is away.
  // Unauthenticated: the coordinator refuses the channel's token.
  absl::Status Run(const std::stop_token& stop);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_WORKER_H_
