#include "server/coordinator/groups.h"

#include <algorithm>
#include <vector>

#include "base/blob.h"
#include "proto/spec/resolve.h"
#include "server/placement/placement.h"

namespace accrete {
namespace {

using Replication = v1::PlacementSpec::Replication;

// Every replica adds a batch to the step, and past some size a step gains nothing by that.
constexpr int kUsualMostReplicas = 8;

bool IsNet(const v1::TaskRecord& task) { return task.task().train().builder().has_net(); }

// That its checkpoint or its earlier steps commit a task to.
std::optional<int> FixedReplicas(const v1::TaskRecord& task) {
  if (task.has_group()) return task.group().replicas();
  const v1::TrainTask& train = task.task().train();
  return train.has_refit() ? std::optional(std::max(train.refit().replicas(), 1)) : std::nullopt;
}

// Under round-robin, a group of one trains by itself.
bool UsesServers(const Job& job, int replicas) {
  return job.search().spec().placement().has_replication() || replicas > 1;
}

// This task among them.
size_t CountWaitingNets(const Job& job) {
  return std::ranges::count_if(job.tasks().queued(),
                               [&](size_t place) { return NeedsGroup(job, job.tasks()[place]); });
}

// Under a time limit, a net that mostly waited for its servers would be cut short.
bool IsWorthAGroup(const Job& job, const v1::TaskRecord& task) {
  if (!job.time_limit()) return true;
  TableShape shape = job.search().shape();
  const double alone = EstimateFold(task.task().train().builder(), shape).seconds;
  shape.replicates = true;
  return EstimateFold(task.task().train().builder(), shape).seconds < 2 * alone;
}

int ChooseReplicas(const Job& job, const v1::TaskRecord& task, int slots, bool has_servers) {
  const bool replicates = job.search().spec().placement().has_replication();
  // A net that has lost its last server starts over alone, as its checkpoint does not fit that.
  if (!replicates && !has_servers) return 1;
  if (const std::optional<int> fixed = FixedReplicas(task)) return *fixed;
  const Replication& options = *ReplicationOf(job.search().spec());
  int most = options.has_replicas() ? options.replicas() : std::min(slots, kUsualMostReplicas);
  if (options.staleness() > 0) most = std::min(most, options.staleness() + 1);
  if (replicates) return most;
  if (!IsWorthAGroup(job, task)) return 1;
  const size_t spare = slots - std::min<size_t>(job.tasks().CountUnfinished(), slots);
  return std::min(most, 1 + static_cast<int>(FirstShare(spare, CountWaitingNets(job))));
}

}  // namespace

size_t CountMissingServers(const Job& job, const v1::TaskRecord& task, const Fleet& fleet) {
  const Replication* options = ReplicationOf(job.search().spec());
  if (options == nullptr) return 0;
  if (!task.group().servers().empty()) {
    return std::ranges::count_if(task.group().servers(), [&](const std::string& id) {
      return !fleet.servers().contains(id);
    });
  }
  // Once it runs, a job makes do with the servers that are left.
  size_t needed = job.has_started() ? 0 : options->servers();
  if (needed == 0 && IsNet(task) && job.search().spec().placement().has_replication()) needed = 1;
  return needed - std::min(needed, fleet.servers().size());
}

bool NeedsGroup(const Job& job, const v1::TaskRecord& task) {
  return ReplicationOf(job.search().spec()) != nullptr && IsNet(task) &&
         task.group().servers().empty() &&
         (!task.has_group() || UsesServers(job, task.group().replicas()));
}

v1::TaskRecord::Group FormGroup(const Job& job, const v1::TaskRecord& task, int slots,
                                const std::map<std::string, int>& nets_held) {
  v1::TaskRecord::Group group;
  group.set_replicas(ChooseReplicas(job, task, slots, !nets_held.empty()));
  if (!UsesServers(job, group.replicas())) return group;

  const Replication& options = *ReplicationOf(job.search().spec());
  // Nets share the servers out only as far as they run at the same time.
  const size_t at_once =
      std::max(slots - static_cast<int>(job.tasks().leased().size()), 0) / group.replicas();
  const size_t rivals = job.search().spec().placement().has_replication()
                            ? std::min(CountWaitingNets(job), at_once)
                            : CountWaitingNets(job);
  const size_t most = options.has_servers() ? options.servers() : SIZE_MAX;
  for (const std::string& id : ChooseServers(nets_held, rivals, most)) group.add_servers(id);
  return group;
}

std::vector<size_t> SelectServed(const Job& job) {
  if (ReplicationOf(job.search().spec()) == nullptr) return {};
  return job.tasks().Select(
      [](const v1::TaskRecord& row) { return !row.is_copy() && !row.group().servers().empty(); });
}

v1::Replica DescribeReplica(const Job& job, const v1::TaskRecord& task, const Fleet& fleet) {
  v1::Replica replica;
  replica.set_replicas(task.group().replicas());
  replica.set_staleness(ReplicationOf(job.search().spec())->staleness());
  for (const std::string& id : task.group().servers()) {
    v1::Replica::Server& server = *replica.add_servers();
    server.set_address(fleet.servers().at(id).address);
    server.set_certificate(fleet.servers().at(id).certificate);
    server.set_token(ServerToken(task.lease().id(), id));
  }
  return replica;
}

std::string ServerToken(const std::string& lease, const std::string& server) {
  return Hash(server + lease);
}

}  // namespace accrete
