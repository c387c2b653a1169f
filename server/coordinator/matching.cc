#include "server/coordinator/matching.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace accrete {
namespace {

bool IsLargeEnough(const v1::WorkerInfo& worker, uint64_t bytes) {
  return worker.memory_bytes() == 0 || bytes <= worker.memory_bytes();
}

// The machine may be the cause of a crash, so a task is tried on every other before it comes back.
bool ShouldAvoid(const v1::WorkerInfo& worker, const v1::TaskRecord& task, const Fleet& fleet) {
  const auto has_crashed_on = [&](const v1::WorkerInfo& one) {
    return std::ranges::count(task.crashed_on(), one.id()) > 0;
  };
  return has_crashed_on(worker) && std::ranges::any_of(fleet.workers(), [&](const auto& entry) {
           const v1::WorkerInfo& other = entry.second.info;
           return !has_crashed_on(other) && IsLargeEnough(other, task.memory_bytes());
         });
}

}  // namespace

std::optional<size_t> NextTaskFor(const v1::WorkerInfo& worker, const Job& job,
                                  const Fleet& fleet) {
  for (const size_t place : job.tasks().queued()) {
    const v1::TaskRecord& task = job.tasks()[place];
    if (IsLargeEnough(worker, task.memory_bytes()) && !ShouldAvoid(worker, task, fleet))
      return place;
  }
  return std::nullopt;
}

bool HasRoomFor(const v1::WorkerInfo& worker, const v1::TaskRecord& task) {
  return IsLargeEnough(worker, worker.leased_bytes() + task.memory_bytes());
}

bool CanBeServed(const Job& job, const Fleet& fleet) {
  return std::ranges::any_of(fleet.workers(), [&](const auto& entry) {
    return NextTaskFor(entry.second.info, job, fleet).has_value();
  });
}

bool NeedsABusySlot(const Job& job, const Fleet& fleet, const std::map<std::string, int>& leases) {
  return CanBeServed(job, fleet) && std::ranges::none_of(fleet.workers(), [&](const auto& entry) {
           const auto& [id, worker] = entry;
           const int held = leases.contains(id) ? leases.at(id) : 0;
           return held < worker.info.slots() && !worker.is_full &&
                  NextTaskFor(worker.info, job, fleet);
         });
}

size_t CountUsableSlots(const Job& job, const Fleet& fleet) {
  const std::set<size_t>& queued = job.tasks().queued();
  const bool trains = !queued.empty() && job.tasks()[*queued.begin()].task().has_train();
  const double whole = trains ? static_cast<double>(job.tasks()[*queued.begin()].memory_bytes())
                              : EstimateTrainingMemory({}, job.search().shape());
  const auto table = static_cast<double>(job.table_bytes());
  double slots = 0;
  for (const auto& [id, worker] : fleet.workers()) {
    const auto memory = static_cast<double>(worker.info.memory_bytes());
    const double fitting = std::floor((memory - table) / std::max(whole - table, 1.0));
    slots +=
        memory == 0 ? worker.info.slots() : std::clamp<double>(fitting, 0, worker.info.slots());
  }
  return static_cast<size_t>(slots);
}

}  // namespace accrete
