#ifndef ACCRETE_SERVER_COORDINATOR_GROUPS_H_
#define ACCRETE_SERVER_COORDINATOR_GROUPS_H_

#include <map>
#include <string>
#include <vector>

#include "accrete/v1/services.pb.h"
#include "server/coordinator/fleet.h"
#include "server/coordinator/job.h"

// Which nets get which slots and parameter servers.

namespace accrete {

// How many more servers must join before a queued task can start.
size_t CountMissingServers(const Job& job, const v1::TaskRecord& task, const Fleet& fleet);

// Whether a queued task needs FormGroup before it starts.
bool NeedsGroup(const Job& job, const v1::TaskRecord& task);
// All but its id. `slots` is the job's share, and `nets_held` has every server that is connected.
v1::TaskRecord::Group FormGroup(const Job& job, const v1::TaskRecord& task, int slots,
                                const std::map<std::string, int>& nets_held);

// One row of each unfinished task that has servers.
std::vector<size_t> SelectServed(const Job& job);

// For a leased task that has servers, all of which are in the fleet.
v1::Replica DescribeReplica(const Job& job, const v1::TaskRecord& task, const Fleet& fleet);

// Neither the server nor anyone else can derive the lease's id, or its other tokens, from it.
std::string ServerToken(const std::string& lease, const std::string& server);

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_GROUPS_H_
