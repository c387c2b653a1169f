#include "base/blob_store.h"

#include <algorithm>

namespace accrete {

void BlobStore::Put(const std::string& hash, const Blob& blob) {
  const std::lock_guard lock(mutex_);
  if (!entries_.emplace(hash, Entry{blob, ++uses_}).second) return;
  bytes_ += blob.size();
  while (bytes_ > capacity_ && entries_.size() > 1) {
    const auto oldest = std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.last_use; });
    bytes_ -= oldest->second.blob.size();
    entries_.erase(oldest);
  }
}

std::optional<Blob> BlobStore::Get(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(hash);
  if (found == entries_.end()) return std::nullopt;
  found->second.last_use = ++uses_;
  return found->second.blob;
}

void BlobStore::KeepOnly(const std::set<std::string>& hashes) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return !hashes.contains(entry.first); });
  bytes_ = 0;
  for (const auto& [hash, entry] : entries_) bytes_ += entry.blob.size();
}

size_t BlobStore::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace accrete
