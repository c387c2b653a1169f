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
  member.info.clear_leased_bytes();
  member.info.set_slots(std::clamp(worker.slots(), 1, kMostSlots));
  slots_ += member.info.slots();
  Log("worker_joined",
      {{"worker", worker.id()}, {"host", worker.host()}, {"slots", member.info.slots()}});
}

void Fleet::NoteFull(const std::string& id, bool is_full) {
  if (const auto found = workers_.find(id); found != workers_.end())
    found->second.is_full = is_full;
}

uint64_t Fleet::LargestMemory() const {
  uint64_t largest = 0;
  for (const auto& [id, member] : workers_) largest = std::max(largest, member.info.memory_bytes());
  return largest;
}

bool Fleet::HasIdleSlot(size_t leases) const {
  return leases < slots_ &&
         std::ranges::none_of(workers_, [](const auto& entry) { return entry.second.is_full; });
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
