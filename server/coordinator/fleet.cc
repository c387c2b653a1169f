#include "server/coordinator/fleet.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace accrete {

constexpr int kMostSlots = 4096;

void Fleet::Note(const v1::WorkerInfo& worker, double now) {
  const auto [entry, is_new] = workers_.try_emplace(worker.id());
  Worker& known = entry->second;
  known.heard_at = now;
  if (!is_new) return;
  known.info = worker;
  known.info.set_slots(std::clamp(worker.slots(), 1, kMostSlots));
  slots_ += known.info.slots();
  ++sizes_[{worker.memory_bytes(), known.info.slots()}];
  Log("worker_joined",
      {{"worker", worker.id()}, {"host", worker.host()}, {"slots", known.info.slots()}});
}

void Fleet::NoteTable(const std::string& worker, const std::string& table) {
  const auto found = workers_.find(worker);
  if (found == workers_.end()) return;
  std::vector<std::string>& tables = found->second.tables;
  std::erase(tables, table);
  tables.push_back(table);
  if (std::ssize(tables) > found->second.info.slots()) tables.erase(tables.begin());
}

void Fleet::Forget(const std::string& worker, const std::string& reason) {
  const auto found = workers_.find(worker);
  if (found == workers_.end()) return;
  Log("worker_left", {{"worker", worker}, {"reason", reason}});
  const Size size{found->second.info.memory_bytes(), found->second.info.slots()};
  slots_ -= size.slots;
  if (--sizes_[size] == 0) sizes_.erase(size);
  workers_.erase(found);
}

bool Fleet::NoteServer(const std::string& id, Server server) {
  const auto [entry, is_new] = servers_.insert_or_assign(id, std::move(server));
  if (is_new) Log("server_joined", {{"server", id}, {"address", entry->second.address}});
  return is_new;
}

void Fleet::ForgetServer(const std::string& id, const std::string& reason) {
  const auto found = servers_.find(id);
  if (found == servers_.end()) return;
  Log("server_left", {{"server", id}, {"reason", reason}});
  servers_.erase(found);
}

void Fleet::ForgetSilentSince(double moment) {
  for (auto next = workers_.begin(); next != workers_.end();) {
    const auto& [id, worker] = *next++;
    if (worker.heard_at <= moment) Forget(id, "it fell silent");
  }
  for (auto next = servers_.begin(); next != servers_.end();) {
    const auto& [id, server] = *next++;
    if (server.heard_at <= moment) ForgetServer(id, "it fell silent");
  }
}

const std::vector<std::string>& Fleet::TablesOf(const std::string& worker) const {
  static const std::vector<std::string> kNone;
  const auto found = workers_.find(worker);
  return found == workers_.end() ? kNone : found->second.tables;
}

}  // namespace accrete
