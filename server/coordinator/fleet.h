#ifndef ACCRETE_SERVER_COORDINATOR_FLEET_H_
#define ACCRETE_SERVER_COORDINATOR_FLEET_H_

#include <cstdint>
#include <map>
#include <string>

#include "accrete/v1/job.pb.h"

namespace accrete {

// The workers that have been heard from lately. They are not stored, as each soon calls again.
class Fleet {
 public:
  struct Member {
    v1::WorkerInfo info;
    double expires = 0;
    bool is_full = false;  // When it last asked, it had no memory for the task that was due.
  };

  void Note(const v1::WorkerInfo& worker, double expires);
  void NoteFull(const std::string& id, bool is_full);
  void Forget(const std::string& id, const std::string& reason);
  void ForgetExpired(double now);

  const std::map<std::string, Member>& workers() const { return workers_; }
  size_t slots() const { return slots_; }
  uint64_t LargestMemory() const;
  // With that many leases out. None counts as idle while a task waits for a worker's memory.
  bool HasIdleSlot(size_t leases) const;

 private:
  std::map<std::string, Member> workers_;
  size_t slots_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_FLEET_H_
