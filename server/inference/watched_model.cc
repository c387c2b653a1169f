#include "server/inference/watched_model.h"

#include <sys/stat.h>

#include <filesystem>
#include <new>
#include <utility>

#include "base/clock.h"
#include "base/status.h"

namespace accrete {

absl::StatusOr<std::unique_ptr<WatchedModel>> WatchedModel::Open(const std::string& path) {
  std::unique_ptr<WatchedModel> watched(new WatchedModel(path));
  watched->seen_ = watched->tried_ = watched->Look();
  RETURN_IF_ERROR(watched->Load().status());
  return watched;
}

std::shared_ptr<const ServedModel> WatchedModel::current() const {
  const std::lock_guard lock(mutex_);
  return model_;
}

absl::StatusOr<bool> WatchedModel::Poll() {
  const Stamp stamp = Look();
  if (std::exchange(seen_, stamp) != stamp) return false;
  const bool is_new = std::exchange(tried_, stamp) != stamp;
  constexpr double kSecondsBetweenTries = 5;
  if (!is_new && (!try_again_at_ || SteadySeconds() < *try_again_at_)) return false;
  absl::StatusOr<bool> loaded = Load();
  // A want of memory or descriptors, or a fault of the disk, may pass.
  try_again_at_.reset();
  if (!loaded.ok() && !absl::IsInvalidArgument(loaded.status()))
    try_again_at_ = SteadySeconds() + kSecondsBetweenTries;
  if (!loaded.ok() && !is_new) return false;
  return loaded;
}

WatchedModel::Stamp WatchedModel::Look() const {
  struct stat info {};
  if (stat(path_.c_str(), &info) != 0) return {};
  return {static_cast<int64_t>(info.st_dev), static_cast<int64_t>(info.st_ino), info.st_size,
          info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
}

absl::StatusOr<bool> WatchedModel::Load() try {
  // Reading a pipe could take for ever.
  if (std::error_code ignored; std::filesystem::is_other(path_, ignored))
    return BadInput(path_, " is not a regular file; save the model as one");
  ASSIGN_OR_RETURN(std::shared_ptr<const ServedModel> model, ServedModel::Read(path_));
  const std::lock_guard lock(mutex_);
  if (model_ != nullptr && model_->version() == model->version()) return false;
  model_.swap(model);  // The old one is freed outside the lock.
  return true;
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError(path_ + " does not fit in memory; give the server more");
}

}  // namespace accrete
