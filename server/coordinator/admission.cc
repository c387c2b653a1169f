#include "server/coordinator/admission.h"

#include "base/status.h"
#include "base/text.h"
#include "ensemble/search/feasibility.h"

namespace accrete {
namespace {

constexpr size_t kLargestSpec = 4'000'000;
constexpr int64_t kMostTasksAtATime = 20'000;

}  // namespace

absl::Status CheckSize(const google::protobuf::Message& message) {
  if (message.ByteSizeLong() <= kLargestSpec) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the ", message.GetDescriptor() == v1::JobSpec::descriptor() ? "spec" : "answer",
                   " is larger than the limit of ", kLargestSpec / 1'000'000, " MB; shorten it"));
}

absl::Status CheckAdmissible(const v1::JobSpec& spec, const v1::DatasetHeader& header) {
  const int64_t per_builder = int64_t{header.split().folds()} * (1 + spec.lookahead());
  // Each task has a copy of its builder.
  size_t bytes = spec.generator().ByteSizeLong();
  for (const v1::Builder& builder : spec.recipe()) bytes += builder.ByteSizeLong();
  if (bytes * per_builder > 2 * kLargestSpec) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the generator's size times the folds and open iterations is over the limit of ",
        2 * kLargestSpec / 1'000'000, " MB; use fewer or shorter builders"));
  }
  const int64_t tasks =
      spec.generator().pool().builders_size() * per_builder +
      int64_t{spec.recipe_size() + spec.foreign_members_size()} * header.split().folds();
  if (tasks <= kMostTasksAtATime) return CheckFeasible(spec, header);
  return absl::ResourceExhaustedError(
      absl::StrCat("the job would have ", tasks, " tasks at a time, and the limit is ",
                   kMostTasksAtATime, "; use fewer builders or folds, or less lookahead"));
}

}  // namespace accrete
