#ifndef ACCRETE_WORKER_BLOB_CACHE_H_
#define ACCRETE_WORKER_BLOB_CACHE_H_

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "worker/task_host.h"

namespace accrete {

// The blobs that a worker has used lately, by hash. Thread-safe.
class BlobCache {
 public:
  // The largest blob, which is usually the table, does not count against `capacity`.
  explicit BlobCache(size_t capacity) : capacity_(capacity) {}

  // Of several callers that want the same blob, one fetches it while the others wait.
  absl::StatusOr<SharedBlob> Get(const std::string& hash,
                                 const std::function<absl::StatusOr<SharedBlob>()>& fetch);

  bool Has(const std::string& hash);

 private:
  using Entries = std::list<std::pair<std::string, SharedBlob>>;

  void Add(const std::string& hash, const SharedBlob& blob);

  const size_t capacity_;
  std::mutex mutex_;  // Guards everything below.
  std::condition_variable fetched_;
  std::set<std::string> fetching_;
  Entries entries_;  // The least recently used first.
  std::map<std::string, Entries::iterator> places_;
  std::multiset<size_t> sizes_;
  size_t bytes_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_WORKER_BLOB_CACHE_H_
