#ifndef ACCRETE_SERVER_COORDINATOR_MATCHING_H_
#define ACCRETE_SERVER_COORDINATOR_MATCHING_H_

// Which tasks can go to which workers.

#include <map>
#include <optional>
#include <string>

#include "server/coordinator/fleet.h"
#include "server/coordinator/job.h"

namespace accrete {

// The first of the job's queued tasks that this worker could take, if it were idle.
std::optional<size_t> NextTaskFor(const v1::WorkerInfo& worker, const Job& job, const Fleet& fleet);

// Whether the task fits beside those that the worker has.
bool HasRoomFor(const v1::WorkerInfo& worker, const v1::TaskRecord& task);

// Whether any worker could take one of the job's queued tasks.
bool CanBeServed(const Job& job, const Fleet& fleet);

// Whether some worker could, but none that has a slot and memory to spare. `leases` is by worker.
bool NeedsABusySlot(const Job& job, const Fleet& fleet, const std::map<std::string, int>& leases);

// How many of the workers' slots their memory could fill with tasks like the job's next.
size_t CountUsableSlots(const Job& job, const Fleet& fleet);

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_MATCHING_H_
