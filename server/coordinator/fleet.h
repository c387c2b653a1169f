#ifndef ACCRETE_SERVER_COORDINATOR_FLEET_H_
#define ACCRETE_SERVER_COORDINATOR_FLEET_H_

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
  };

  void Note(const v1::WorkerInfo& worker, double expires);
  void Forget(const std::string& id, const std::string& reason);
  void ForgetExpired(double now);

  const std::map<std::string, Member>& workers() const { return workers_; }
  size_t slots() const { return slots_; }

 private:
  std::map<std::string, Member> workers_;
  size_t slots_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_FLEET_H_
