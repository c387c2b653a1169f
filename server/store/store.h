#ifndef ACCRETE_SERVER_STORE_STORE_H_
#define ACCRETE_SERVER_STORE_STORE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "base/clock.h"
#include "server/store/blob_folder.h"
#include "server/store/database.h"

namespace accrete {

// All that a coordinator keeps: a database, and the blobs that its rows name. Thread-safe.
//
// A blob is durable before a row names it, and is removed only after the last such row has gone for
// good. So a crash can leave a blob too many, which the next start removes, but never one too few.
class Store {
 public:
  // `files` outlives the store. The caller makes sure that no other store has them open.
  static absl::StatusOr<std::unique_ptr<Store>> Open(FileSystem& files, Clock clock);

  BlobFolder& blobs() { return blobs_; }

  // Runs `queries` alone.
  template <typename Queries>
  auto Read(Queries queries) {
    const std::lock_guard lock(mutex_);
    return queries(database_);
  }

  // One transaction. `writes` adds the blobs that it stops naming to `released`.
  using Writes = std::function<absl::Status(Database& database, std::set<std::string>& released)>;
  // What is urgent can draw on a reserve of disk space, so that jobs can be deleted on a full disk.
  enum class Urgency { kUsual, kUrgent };
  absl::Status Write(const Writes& writes, Urgency urgency = Urgency::kUsual);

  // Has Collect look at a blob that was written, in case no row has come to name it.
  void Doubt(const std::string& hash);
  // Removes the released and doubted blobs that nothing names or holds, unless a backup is running.
  void Collect();
  // False if there was none.
  bool ReleaseReserve();
  // Sets the reserve aside again, if it was used and there is room now.
  void RefillReserve();

 private:
  Store(FileSystem& files, Clock clock, Database database);

  FileSystem& files_;
  const Clock clock_;
  BlobFolder blobs_;

  std::mutex mutex_;  // Guards everything below.
  Database database_;
  std::set<std::string> doubted_;
  double next_refill_ = 0;
  bool may_replay_ = false;  // A commit has failed, and might still be found after a crash.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_STORE_H_
