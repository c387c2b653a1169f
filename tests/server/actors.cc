#include "tests/server/actors.h"

#include "base/random.h"
#include "base/status.h"

namespace accrete {
namespace {

double Draw(const std::string& name) { return Random(DeriveSeed(0, name)).Uniform(0.3, 0.7); }

v1::TrainResult Train(const v1::Task& task) {
  v1::TrainResult result;
  result.set_model(Hash(ModelOf(task).bytes()));
  result.set_logits(Hash(LogitsOf(task).bytes()));
  result.set_loss(Draw(task.train().subnetwork()));
  result.mutable_steps()->set_taken(100);
  result.mutable_steps()->set_kept(60);
  return result;
}

// A candidate is the better for having more members, so the model shows every result.
v1::MixResult Mix(const v1::MixTask& task) {
  v1::MixResult result;
  for (const v1::MixTask::Subnetwork& subnetwork : task.subnetworks()) {
    if (subnetwork.is_new()) result.add_evaluations()->set_loss(Draw(subnetwork.name()));
  }
  for (const v1::MixTask::Candidate& candidate : task.candidates()) {
    v1::CandidateReport& report = *result.add_candidates();
    report.set_name(candidate.name());
    report.set_objective(1.0 / candidate.members_size());
    for (const int place : candidate.members()) {
      v1::CandidateReport::Member& member = *report.add_members();
      member.set_name(task.subnetworks(place).name());
      member.set_weight(Draw(task.subnetworks(place).logits(0)));
    }
  }
  return result;
}

}  // namespace

v1::TokenInfo Caller(const std::string& user, v1::TokenInfo::Role role) {
  v1::TokenInfo caller;
  caller.set_id("token of " + user);
  caller.set_user(user);
  caller.set_role(role);
  return caller;
}

v1::WorkerInfo WorkerNamed(const std::string& id, int slots) {
  v1::WorkerInfo worker;
  worker.set_id(id);
  worker.set_slots(slots);
  return worker;
}

v1::UploadRequest::Start StartOf(const Blob& blob, const std::string& lease, bool is_checkpoint) {
  v1::UploadRequest::Start start;
  start.set_hash(Hash(blob.bytes()));
  start.set_size(blob.size());
  start.set_lease(lease);
  start.set_is_checkpoint(is_checkpoint);
  return start;
}

absl::Status Transfer(absl::StatusOr<std::unique_ptr<Upload>> upload, const Blob& blob,
                      size_t end) {
  RETURN_IF_ERROR(upload.status());
  if (const size_t offset = (*upload)->offset(); offset < std::min(end, blob.size()))
    RETURN_IF_ERROR((*upload)->Append(blob.Slice(offset, end - offset)));
  return (*upload)->has_all() ? (*upload)->Finish() : absl::CancelledError("broken off");
}

Blob ModelOf(const v1::Task& task) {
  return Blob::Own(absl::StrCat("model ", task.train().seed(), task.train().has_refit()));
}

Blob LogitsOf(const v1::Task& task) {
  return Blob::Own(absl::StrCat("logits ", task.train().seed(), task.train().has_refit()));
}

v1::TaskResult ResultOf(const v1::Task& task) {
  v1::TaskResult result;
  if (task.has_train()) *result.mutable_train() = Train(task);
  if (task.has_mix()) *result.mutable_mix() = Mix(task.mix());
  if (task.has_review()) result.mutable_review()->set_loss(task.review().ensemble().objective());
  return result;
}

}  // namespace accrete
