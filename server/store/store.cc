#include "server/store/store.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "server/store/schema.h"

namespace accrete {
namespace {

constexpr const char* kReserveFile = "store.reserve";
constexpr size_t kReserveBytes = size_t{4} << 20;
constexpr double kRefillSeconds = 30;

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(FileSystem& files, Clock clock) {
  // A new database would know none of these blobs, and so would remove them all.
  const bool is_empty =
      std::ranges::none_of(files.List("blobs").value_or(std::vector<std::string>()), IsHash);
  absl::StatusOr<Database> database = OpenStoreDatabase(files, is_empty);
  if (absl::IsResourceExhausted(database.status()) && files.Remove(kReserveFile).ok())
    database = OpenStoreDatabase(files, is_empty);
  RETURN_IF_ERROR(database.status());
  std::unique_ptr<Store> store(new Store(files, std::move(clock), *std::move(database)));
  ASSIGN_OR_RETURN(const std::vector<std::string> hashes, store->blobs_.Open());
  store->doubted_ = {hashes.begin(), hashes.end()};
  // A killed process may have left a commit that can be read but was never synced.
  store->may_replay_ = !SettleStoreDatabase(store->database_).ok();
  return store;
}

Store::Store(FileSystem& files, Clock clock, Database database)
    : files_(files),
      clock_(std::move(clock)),
      blobs_(files, clock_),
      database_(std::move(database)) {}

absl::Status Store::Write(const Writes& writes, Urgency urgency) {
  const std::lock_guard lock(mutex_);
  const auto attempt = [&] {
    return database_.Transact([&] { return writes(database_, doubted_); });
  };
  absl::Status status = attempt();
  for (const bool uses_reserve : {false, true}) {
    if (!absl::IsResourceExhausted(status) || urgency != Urgency::kUrgent) break;
    if (uses_reserve) ReleaseReserve();
    database_.RewindLog();
    status = attempt();
  }
  may_replay_ |= !status.ok();
  return status;
}

void Store::Doubt(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  doubted_.insert(hash);
}

void Store::Collect() {
  const std::lock_guard lock(mutex_);
  if (doubted_.empty()) return;
  // A commit that was written but not synced may or may not outlast a power cut. A later one that
  // is synced settles that.
  if (may_replay_ && !SettleStoreDatabase(database_).ok()) return;
  may_replay_ = false;
  const std::shared_ptr<void> no_backup = files_.LockBlobs(FileSystem::LockKind::kTryForAll);
  if (no_backup == nullptr) return;
  std::erase_if(doubted_, [&](const std::string& hash) {
    const absl::StatusOr<int64_t> is_named = database_.Integer(
        "SELECT EXISTS (SELECT 1 FROM uses WHERE hash = ?1) OR "
        "EXISTS (SELECT 1 FROM uploads WHERE hash = ?1)",
        {hash});
    return is_named.ok() && (*is_named != 0 || blobs_.Remove(hash));
  });
}

bool Store::ReleaseReserve() { return files_.Remove(kReserveFile).ok(); }

void Store::RefillReserve() {
  const std::lock_guard lock(mutex_);
  if (clock_() < next_refill_) return;
  next_refill_ = clock_() + kRefillSeconds;
  if (files_.Size(kReserveFile).ok()) return;
  if (!files_.Append(kReserveFile, Blob::Own(std::string(kReserveBytes, 'r'))).ok())
    files_.Remove(kReserveFile).IgnoreError();
}

}  // namespace accrete
