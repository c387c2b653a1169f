#ifndef ACCRETE_TESTS_SERVER_ACTORS_H_
#define ACCRETE_TESTS_SERVER_ACTORS_H_

// Stand-ins for users and workers, which call a coordinator without gRPC and train nothing.

#include <string>

#include "server/coordinator/coordinator.h"

namespace accrete {

v1::TokenInfo Caller(const std::string& user, v1::TokenInfo::Role role = v1::TokenInfo::USER);
v1::WorkerInfo WorkerNamed(const std::string& id, int slots = 1);

v1::UploadRequest::Start StartOf(const Blob& blob, const std::string& lease = "",
                                 bool is_checkpoint = false);
// Sends what is lacking, up to byte `end`, and finishes if that is all.
absl::Status Transfer(absl::StatusOr<std::unique_ptr<Upload>> upload, const Blob& blob,
                      size_t end = SIZE_MAX);

// Made-up outputs of a training task, which depend on nothing but the task.
Blob ModelOf(const v1::Task& task);
Blob LogitsOf(const v1::Task& task);
v1::TaskResult ResultOf(const v1::Task& task);

}  // namespace accrete

#endif  // ACCRETE_TESTS_SERVER_ACTORS_H_
