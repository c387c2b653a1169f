#ifndef ACCRETE_SERVER_INFERENCE_TOKEN_FILE_H_
#define ACCRETE_SERVER_INFERENCE_TOKEN_FILE_H_

#include <string>

#include "absl/status/statusor.h"

namespace accrete {

// In the user's state folder, which is made if need be.
absl::StatusOr<std::string> DefaultTokenFile();

// The token in that file. The first call makes both, and only the owner can read them.
// InvalidArgument: the file is open to others, or holds no good token.
absl::StatusOr<std::string> LoadToken(const std::string& path);

// Takes the same time wherever the two differ.
bool IsSameToken(absl::string_view given, absl::string_view token);

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_TOKEN_FILE_H_
