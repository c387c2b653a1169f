#include "server/coordinator/fleet.h"

#include <algorithm>

#include "base/log.h"

namespace accrete {
namespace {

constexpr int kMostSlots = 4096;

}  // namespace

void Fleet::Note(const v1::WorkerInfo& worker, double expires) {
  const auto [entry, is_new] = workers_.try_emplace(worker.id(), Member{worker});
  Member& member = entry->second;
  member.expires = expires;
  if (!is_new) return;
  member.info.set_slots(std::clamp(worker.slots(), 1, kMostSlots));
  slots_ += member.info.slots();
  Log("worker_joined",
      {{"worker", worker.id()}, {"host", worker.host()}, {"slots", member.info.slots()}});
}

void Fleet::Forget(const std::string& id, const std::string& reason) {
  const auto found = workers_.find(id);
  if (found == workers_.end()) return;
  Log("worker_left", {{"worker", id}, {"reason", reason}});
  slots_ -= found->second.info.slots();
  workers_.erase(found);
}

void Fleet::ForgetExpired(double now) {
  for (auto next = workers_.begin(); next != workers_.end();) {
    const auto& [id, member] = *next++;
    if (member.expires <= now) Forget(id, "it fell silent");
  }
}

}  // namespace accrete
