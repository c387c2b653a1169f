#ifndef ACCRETE_SERVER_COORDINATOR_ACTIVITY_LOG_H_
#define ACCRETE_SERVER_COORDINATOR_ACTIVITY_LOG_H_

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "accrete/v1/services.pb.h"
#include "base/secret.h"

namespace accrete {

// The latest of what workers have said of their tasks, in memory alone. Past its capacity it
// forgets the oldest, of whichever job. Thread-safe, and it takes no other lock.
class ActivityLog {
 public:
  explicit ActivityLog(uint64_t capacity_bytes) : capacity_(capacity_bytes) {}

  // From a token that holds a lease of the activity's job.
  void Add(const std::string& token, const v1::Activity& activity);
  // From one that holds none, as after a task was dropped. It counts only if the token has had one.
  void AddLate(const std::string& token, const v1::Activity& activity);

  // Up to about a megabyte. A bookmark of another log, as before a restart, is the start.
  v1::ActivityPage Read(const std::string& job, const v1::Bookmark& from) const;
  void Forget(const std::string& job);

 private:
  struct Entry {
    uint64_t number = 0;  // Counts up over all jobs.
    std::string bytes;    // Serialized, it takes a fraction of the memory.
  };
  struct History {
    std::deque<Entry> entries;  // Never empty.
    std::set<std::string> tokens;
  };

  // These two need the mutex.
  void Append(const std::string& token, const v1::Activity& activity);
  void DropOldest();

  const uint64_t capacity_;
  const std::string version_ = RandomHex(8);

  mutable std::mutex mutex_;  // Guards everything below.
  std::map<std::string, History> jobs_;
  std::map<uint64_t, std::string> jobs_by_age_;  // By the number of each one's first entry.
  uint64_t entries_made_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_ACTIVITY_LOG_H_
