#include "server/parameters/shard.h"

#include <algorithm>

#include "base/status.h"
#include "subnetworks/backends/kernels.h"
#include "subnetworks/training/flush_denormals.h"

namespace accrete {
namespace {

// These bound the gradients that can wait, and admit all that a spec can ask.
constexpr int kMostPartsUnderWay = 256;
constexpr int64_t kMostSteps = int64_t{1} << 53;

absl::Status IsBehind() {
  return absl::DataLossError("the server has lost steps that the net's other servers have");
}

bool HasSoundCounts(const v1::OpenRequest& request) {
  return request.parts_per_step() >= 1 && request.staleness() >= 0 &&
         request.parts_per_step() * (request.staleness() + int64_t{1}) <= kMostPartsUnderWay &&
         request.state().steps() >= 0 && request.state().steps() <= request.total_steps() &&
         request.total_steps() <= kMostSteps;
}

}  // namespace

absl::StatusOr<Shard> Shard::Open(const v1::OpenRequest& request) {
  const v1::ShardState& state = request.state();
  const absl::Status misfit = BadInput("the shard's segments, averages or steps do not fit it");
  const size_t size = state.parameters_size();
  std::vector<Plan::Segment> segments;
  size_t covered = 0;
  for (const v1::OpenRequest::Segment& segment : request.segments()) {
    if (segment.size() == 0 || segment.size() > size - covered) return misfit;
    segments.push_back({covered, segment.size(), segment.decays(), segment.haste()});
    covered += segment.size();
  }
  if (covered != size || state.means_size() != state.squares_size() ||
      (!state.means().empty() && state.means_size() != state.parameters_size()) ||
      !HasSoundCounts(request)) {
    return misfit;
  }
  return Shard(request, segments);
}

Shard::Shard(const v1::OpenRequest& request, std::span<const Plan::Segment> segments)
    : parts_per_step_(request.parts_per_step()),
      staleness_(request.staleness()),
      steps_(request.state().steps()),
      parameters_(request.state().parameters().begin(), request.state().parameters().end()),
      optimizer_(request.optimizer(), segments, steps_) {
  std::ranges::copy(request.state().means(), optimizer_.means().begin());
  std::ranges::copy(request.state().squares(), optimizer_.squares().begin());
}

absl::StatusOr<v1::ShardState> Shard::Pull(const v1::PullRequest& request) {
  if (request.steps() > steps_) return IsBehind();
  v1::ShardState state;
  state.set_steps(steps_);
  state.mutable_parameters()->Add(parameters_.begin(), parameters_.end());
  if (!request.with_averages()) return state;
  state.mutable_means()->Add(optimizer_.means().begin(), optimizer_.means().end());
  state.mutable_squares()->Add(optimizer_.squares().begin(), optimizer_.squares().end());
  return state;
}

absl::Status Shard::Push(const v1::PushRequest& request) {
  const v1::Part& part = request.part();
  if (request.gradient_size() != std::ssize(parameters_) || part.index() < 0 ||
      part.index() >= parts_per_step_) {
    return BadInput("the gradient or its part does not fit the shard");
  }
  if (part.step() < steps_) return absl::OkStatus();
  if (part.step() > steps_ + staleness_) return IsBehind();
  pending_[part.step()].try_emplace(part.index(), request);
  while (std::ssize(pending_[steps_]) == parts_per_step_) {
    Apply(pending_[steps_]);
    pending_.erase(steps_++);
  }
  return absl::OkStatus();
}

void Shard::Apply(std::map<int, v1::PushRequest>& parts) {
  [[maybe_unused]] const FlushDenormals flush;
  const std::span<float> mean(parts[0].mutable_gradient()->mutable_data(), parameters_.size());
  for (int index = 1; index < parts_per_step_; ++index) {
    kernels::MoveTowards({parts[index].gradient().data(), mean.size()},
                         1 / static_cast<float>(index + 1), mean.data());
  }
  optimizer_.Apply(parameters_, mean, parts[0].rate_factor());
}

}  // namespace accrete
