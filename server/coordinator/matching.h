#ifndef ACCRETE_SERVER_COORDINATOR_MATCHING_H_
#define ACCRETE_SERVER_COORDINATOR_MATCHING_H_

// Which tasks can go to which workers.

#include <optional>

#include "server/coordinator/fleet.h"
#include "server/coordinator/job.h"

namespace accrete {

// The first of the job's queued tasks that this worker could take, if it were idle.
std::optional<size_t> NextTaskFor(const v1::WorkerInfo& worker, const Job& job, const Fleet& fleet);

// Whether the task fits beside those that the worker has.
bool HasRoomFor(const v1::WorkerInfo& worker, const v1::TaskRecord& task);

// Whether any worker could take one of the job's queued tasks.
bool CanBeServed(const Job& job, const Fleet& fleet);

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_MATCHING_H_
