#include "worker/blob_cache.h"

#include "absl/cleanup/cleanup.h"

namespace accrete {

absl::StatusOr<SharedBlob> BlobCache::Get(
    const std::string& hash, const std::function<absl::StatusOr<SharedBlob>()>& fetch) {
  {
    std::unique_lock lock(mutex_);
    fetched_.wait(lock, [&] { return !fetching_.contains(hash); });
    if (const auto found = places_.find(hash); found != places_.end()) {
      entries_.splice(entries_.end(), entries_, found->second);
      return found->second->second;
    }
    fetching_.insert(hash);
  }
  const absl::Cleanup wake_others = [&] {
    const std::lock_guard lock(mutex_);
    fetching_.erase(hash);
    fetched_.notify_all();
  };
  absl::StatusOr<SharedBlob> blob = fetch();
  if (blob.ok()) Add(hash, *blob);
  return blob;
}

bool BlobCache::Has(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  return places_.contains(hash);
}

void BlobCache::Add(const std::string& hash, const SharedBlob& blob) {
  const std::lock_guard lock(mutex_);
  places_[hash] = entries_.emplace(entries_.end(), hash, blob);
  sizes_.insert(blob.blob.size());
  bytes_ += blob.blob.size();
  while (bytes_ - *sizes_.rbegin() > capacity_) {
    const auto& [oldest, dropped] = entries_.front();
    bytes_ -= dropped.blob.size();
    sizes_.erase(sizes_.find(dropped.blob.size()));
    places_.erase(oldest);
    entries_.pop_front();
  }
}

}  // namespace accrete
