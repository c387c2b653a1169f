#ifndef ACCRETE_SERVER_COORDINATOR_FLEET_H_
#define ACCRETE_SERVER_COORDINATOR_FLEET_H_

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "accrete/v1/job.pb.h"

namespace accrete {

// The workers and parameter servers that have been heard from lately, by id. They are not stored,
// as each soon calls again.
class Fleet {
 public:
  struct Worker {
    v1::WorkerInfo info;
    double heard_at = 0;
    std::vector<std::string> tables;  // Of its latest tasks, at most one for each slot.
  };
  struct Size {
    bool operator<(const Size& other) const {
      return std::pair(memory_bytes, slots) < std::pair(other.memory_bytes, other.slots);
    }

    uint64_t memory_bytes = 0;
    int slots = 0;
  };
  struct Server {
    std::string address;
    std::string certificate;
    double heard_at = 0;
  };

  void Note(const v1::WorkerInfo& worker, double now);
  void NoteTable(const std::string& worker, const std::string& table);
  void Forget(const std::string& worker, const std::string& reason);
  // True if it is new.
  bool NoteServer(const std::string& id, Server server);
  void ForgetServer(const std::string& id, const std::string& reason);
  void ForgetSilentSince(double moment);

  const std::map<std::string, Worker>& workers() const { return workers_; }
  const std::map<std::string, Server>& servers() const { return servers_; }
  // How many workers there are of each.
  const std::map<Size, int>& sizes() const { return sizes_; }
  size_t slots() const { return slots_; }
  // None if the worker is unknown.
  const std::vector<std::string>& TablesOf(const std::string& worker) const;

 private:
  std::map<std::string, Worker> workers_;
  std::map<std::string, Server> servers_;
  std::map<Size, int> sizes_;
  size_t slots_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_FLEET_H_
