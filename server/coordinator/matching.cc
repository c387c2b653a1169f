#include "server/coordinator/matching.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/coordinator/groups.h"

namespace accrete {
namespace {

bool IsLargeEnough(uint64_t memory, uint64_t bytes) { return memory == 0 || bytes <= memory; }

bool IsLargeEnough(const v1::WorkerInfo& worker, uint64_t bytes) {
  return IsLargeEnough(worker.memory_bytes(), bytes);
}

// The machine may be the cause of a crash, so a task is tried on every other before it comes back.
bool ShouldAvoid(const v1::WorkerInfo& worker, const v1::TaskRecord& task, const Fleet& fleet) {
  const auto has_crashed_on = [&](const v1::WorkerInfo& one) {
    return std::ranges::count(task.crashed_on(), one.id()) > 0;
  };
  if (!task.rival().empty() && task.rival() == worker.id()) return true;
  return has_crashed_on(worker) && std::ranges::any_of(fleet.workers(), [&](const auto& entry) {
           const v1::WorkerInfo& other = entry.second.info;
           return !has_crashed_on(other) && IsLargeEnough(other, task.memory_bytes());
         });
}

}  // namespace

void AddLoad(const Job& job, WorkerLoad leases, WorkerLoad& total) {
  total.leases += leases.leases;
  total.bytes += leases.bytes - std::min(leases.leases * job.table_bytes(), leases.bytes);
}

bool HasRoom(const v1::WorkerInfo& worker, WorkerLoad load, const v1::TaskRecord& task) {
  return IsLargeEnough(worker, load.bytes + task.memory_bytes());
}

bool IsFreeFor(const v1::WorkerInfo& worker, const Loads& loads, const v1::TaskRecord& task) {
  const auto found = loads.find(worker.id());
  const WorkerLoad load = found == loads.end() ? WorkerLoad() : found->second;
  return load.leases < worker.slots() && HasRoom(worker, load, task);
}

std::optional<size_t> NextTaskFor(const v1::WorkerInfo& worker, const Job& job,
                                  const Fleet& fleet) {
  for (const size_t place : job.tasks().queued()) {
    const v1::TaskRecord& task = job.tasks()[place];
    if (IsLargeEnough(worker, task.memory_bytes()) && !ShouldAvoid(worker, task, fleet) &&
        CountMissingServers(job, task, fleet) == 0) {
      return place;
    }
  }
  return std::nullopt;
}

bool IsTooLarge(const Job& job, const Fleet& fleet) {
  const auto fits_a_worker = [&](size_t place) {
    return std::ranges::any_of(fleet.sizes(), [&](const auto& entry) {
      return IsLargeEnough(entry.first.memory_bytes, job.tasks()[place].memory_bytes());
    });
  };
  return !fleet.workers().empty() && !job.tasks().queued().empty() &&
         std::ranges::none_of(job.tasks().queued(), fits_a_worker);
}

bool NeedsABusySlot(const Job& job, const Fleet& fleet, const Loads& loads) {
  bool could_be_taken = false;
  for (const auto& [id, worker] : fleet.workers()) {
    const std::optional<size_t> place = NextTaskFor(worker.info, job, fleet);
    if (place && IsFreeFor(worker.info, loads, job.tasks()[*place])) return false;
    could_be_taken |= place.has_value();
  }
  return could_be_taken;
}

size_t CountUsableSlots(const Job& job, const Fleet& fleet) {
  const std::vector<size_t>& queued = job.tasks().queued();
  const bool trains = !queued.empty() && job.tasks()[*queued.begin()].task().has_train();
  const double whole = trains ? static_cast<double>(job.tasks()[*queued.begin()].memory_bytes())
                              : EstimateTrainingMemory({}, job.search().shape());
  const auto table = static_cast<double>(job.table_bytes());
  double slots = 0;
  for (const auto& [size, workers] : fleet.sizes()) {
    const auto memory = static_cast<double>(size.memory_bytes);
    const double fitting = std::floor((memory - table) / std::max(whole - table, 1.0));
    slots += workers * (memory == 0 ? size.slots : std::clamp<double>(fitting, 0, size.slots));
  }
  return static_cast<size_t>(slots);
}

}  // namespace accrete
