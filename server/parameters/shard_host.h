#ifndef ACCRETE_SERVER_PARAMETERS_SHARD_HOST_H_
#define ACCRETE_SERVER_PARAMETERS_SHARD_HOST_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/parameters.pb.h"
#include "accrete/v1/services.pb.h"

namespace accrete {

// All of a parameter server but gRPC: the shards of the nets on its roster, and who may reach each.
// It answers the calls of parameters.proto, which lists their errors. Thread-safe.
class ShardHost {
 public:
  // Takes the place of the last one.
  void Follow(const v1::Roster& roster);

  absl::Status Authenticate(absl::string_view token) const;
  absl::Status Open(absl::string_view token, const v1::OpenRequest& request);
  // Waits up to `wait` seconds for there to be something to do.
  absl::StatusOr<v1::Turn> Claim(absl::string_view token, const v1::ClaimRequest& request,
                                 double wait);
  absl::StatusOr<v1::ShardState> Pull(absl::string_view token, const v1::PullRequest& request);
  absl::Status Push(absl::string_view token, const v1::PushRequest& request);
  absl::Status KeepNotes(absl::string_view token, const v1::Notes& notes);
  absl::StatusOr<v1::Notes> GetNotes(absl::string_view token);

 private:
  struct Net;
  using Nets = std::map<std::string, std::shared_ptr<Net>>;

  absl::StatusOr<std::shared_ptr<Net>> Find(absl::string_view token) const;

  mutable std::mutex mutex_;  // Guards the two maps. Each net has one of its own.
  Nets by_id_;
  Nets by_token_hash_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_PARAMETERS_SHARD_HOST_H_
