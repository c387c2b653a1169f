#ifndef ACCRETE_SERVER_COORDINATOR_MATCHING_H_
#define ACCRETE_SERVER_COORDINATOR_MATCHING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/coordinator/fleet.h"
#include "server/coordinator/job.h"

// Which tasks can go to which workers.

namespace accrete {

// By worker, over all jobs.
using Loads = absl::flat_hash_map<std::string, WorkerLoad>;

// Adds what a job's leases take of one worker, besides the table that its slots share.
void AddLoad(const Job& job, WorkerLoad leases, WorkerLoad& total);

// Whether the task's memory fits beside the worker's load.
bool HasRoom(const v1::WorkerInfo& worker, WorkerLoad load, const v1::TaskRecord& task);
// Whether a slot is free as well.
bool IsFreeFor(const v1::WorkerInfo& worker, const Loads& loads, const v1::TaskRecord& task);

// The first of the job's queued tasks that this worker could take, if it were idle.
std::optional<size_t> NextTaskFor(const v1::WorkerInfo& worker, const Job& job, const Fleet& fleet);

// Whether there are workers, and the job has queued tasks that are all too large for each of them.
bool IsTooLarge(const Job& job, const Fleet& fleet);

// Whether some worker could take one of its tasks, but none that has a slot and memory to spare.
bool NeedsABusySlot(const Job& job, const Fleet& fleet, const Loads& loads);

// How many of the workers' slots their memory could fill with tasks like the job's next.
size_t CountUsableSlots(const Job& job, const Fleet& fleet);

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_MATCHING_H_
