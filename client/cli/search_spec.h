#ifndef ACCRETE_CLIENT_CLI_SEARCH_SPEC_H_
#define ACCRETE_CLIENT_CLI_SEARCH_SPEC_H_

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "client/cli/commands.h"

namespace accrete::cli {

// The flags' spec file, overridden by the flags themselves. It is not resolved.
absl::StatusOr<v1::JobSpec> ReadSpec(const SearchFlags& flags);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_SEARCH_SPEC_H_
