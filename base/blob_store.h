#ifndef ACCRETE_BASE_BLOB_STORE_H_
#define ACCRETE_BASE_BLOB_STORE_H_

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/blob.h"

namespace accrete {

// Blobs in memory, by hash. Thread-safe.
class BlobStore {
 public:
  // Past `capacity` bytes the least recently used blobs are dropped, which makes it a cache.
  explicit BlobStore(size_t capacity = std::numeric_limits<size_t>::max()) : capacity_(capacity) {}

  // `hash` is Hash(blob.bytes()), which callers already have.
  void Put(const std::string& hash, const Blob& blob);
  std::optional<Blob> Get(const std::string& hash);
  void KeepOnly(const std::set<std::string>& hashes);
  size_t bytes() const;

 private:
  struct Entry {
    Blob blob;
    uint64_t last_use = 0;
  };

  const size_t capacity_;
  mutable std::mutex mutex_;  // Guards everything below.
  std::map<std::string, Entry> entries_;
  size_t bytes_ = 0;
  uint64_t uses_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_BASE_BLOB_STORE_H_
