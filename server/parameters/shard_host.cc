#include "server/parameters/shard_host.h"

#include <condition_variable>
#include <optional>
#include <set>
#include <utility>

#include "base/blob.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "server/parameters/sequencer.h"
#include "server/parameters/shard.h"

namespace accrete {

struct ShardHost::Net {
  explicit Net(std::string name) : id(std::move(name)) {}

  absl::Status CheckIsOpen() const {
    return shard ? absl::OkStatus() : absl::DataLossError("the server does not have the net");
  }

  std::string id;
  std::mutex mutex;  // Guards everything below.
  std::condition_variable stepped;
  std::optional<Shard> shard;
  std::optional<Sequencer> sequencer;  // Only that of the first server is asked.
  v1::Notes notes;
};

void ShardHost::Follow(const v1::Roster& roster) {
  Nets by_id;
  Nets by_token_hash;
  std::unique_lock lock(mutex_);
  for (const v1::Roster::Net& listed : roster.nets()) {
    const auto known = by_id_.find(listed.id());
    const auto net = known == by_id_.end() ? std::make_shared<Net>(listed.id()) : known->second;
    by_id[listed.id()] = net;
    for (const std::string& hash : listed.token_hashes()) by_token_hash[hash] = net;
  }
  by_id_ = by_id;
  by_token_hash_ = std::move(by_token_hash);
  lock.unlock();

  for (const v1::Roster::Net& listed : roster.nets()) {
    Net& net = *by_id[listed.id()];
    const std::lock_guard own(net.mutex);
    if (net.sequencer)
      net.sequencer->Retain({listed.token_hashes().begin(), listed.token_hashes().end()});
  }
}

absl::Status ShardHost::Authenticate(absl::string_view token) const { return Find(token).status(); }

absl::Status ShardHost::Open(absl::string_view token, const v1::OpenRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Net> net, Find(token));
  const std::lock_guard lock(net->mutex);
  if (net->shard) return absl::OkStatus();
  ASSIGN_OR_RETURN(net->shard, Shard::Open(request));
  net->sequencer.emplace(request);
  Log("shard_opened", {{"net", net->id},
                       {"parameters", request.state().parameters_size()},
                       {"steps", request.state().steps()}});
  return absl::OkStatus();
}

absl::StatusOr<v1::Turn> ShardHost::Claim(absl::string_view token, const v1::ClaimRequest& request,
                                          double wait) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Net> net, Find(token));
  const std::string replica = Hash(token);
  std::unique_lock lock(net->mutex);
  RETURN_IF_ERROR(net->CheckIsOpen());
  Sequencer& sequencer = *net->sequencer;
  v1::Turn turn;
  net->stepped.wait_for(lock, Seconds(wait), [&] {
    const int64_t before = sequencer.steps();
    turn = sequencer.Claim(replica, request, SteadySeconds());
    if (turn.steps() > before) net->stepped.notify_all();
    return turn.has_part() || (turn.leads() && sequencer.is_finished());
  });
  turn.set_notes_steps(net->notes.steps());
  return turn;
}

absl::StatusOr<v1::ShardState> ShardHost::Pull(absl::string_view token,
                                               const v1::PullRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Net> net, Find(token));
  const std::lock_guard lock(net->mutex);
  RETURN_IF_ERROR(net->CheckIsOpen());
  return net->shard->Pull(request);
}

absl::Status ShardHost::Push(absl::string_view token, const v1::PushRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Net> net, Find(token));
  const std::lock_guard lock(net->mutex);
  RETURN_IF_ERROR(net->CheckIsOpen());
  return net->shard->Push(request);
}

absl::Status ShardHost::KeepNotes(absl::string_view token, const v1::Notes& notes) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Net> net, Find(token));
  const std::lock_guard lock(net->mutex);
  if (notes.steps() > net->notes.steps()) net->notes = notes;
  return net->CheckIsOpen();
}

absl::StatusOr<v1::Notes> ShardHost::GetNotes(absl::string_view token) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Net> net, Find(token));
  const std::lock_guard lock(net->mutex);
  RETURN_IF_ERROR(net->CheckIsOpen());
  return net->notes;
}

absl::StatusOr<std::shared_ptr<ShardHost::Net>> ShardHost::Find(absl::string_view token) const {
  const std::string hash = Hash(token);
  const std::lock_guard lock(mutex_);
  const auto found = by_token_hash_.find(hash);
  if (found != by_token_hash_.end()) return found->second;
  return absl::UnauthenticatedError("the server knows no lease with that token");
}

}  // namespace accrete
