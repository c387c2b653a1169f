#ifndef ACCRETE_SERVER_PARAMETERS_SHARD_H_
#define ACCRETE_SERVER_PARAMETERS_SHARD_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/parameters.pb.h"
#include "subnetworks/training/optimizer.h"

namespace accrete {

// A run of a net's parameters, with its optimiser. It applies steps in their order, and averages a
// step's parts in theirs, so all of a net's shards take the same steps however the pushes arrive.
// The calls and their errors are those of parameters.proto. The caller serialises them.
class Shard {
 public:
  static absl::StatusOr<Shard> Open(const v1::OpenRequest& request);

  absl::StatusOr<v1::ShardState> Pull(const v1::PullRequest& request);
  absl::Status Push(const v1::PushRequest& request);

 private:
  Shard(const v1::OpenRequest& request, std::span<const Plan::Segment> segments);

  void Apply(std::map<int, v1::PushRequest>& parts);

  int parts_per_step_;
  int staleness_;
  int64_t steps_;
  std::vector<float> parameters_;
  Optimizer optimizer_;
  std::map<int64_t, std::map<int, v1::PushRequest>> pending_;  // By step and part.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_PARAMETERS_SHARD_H_
