#ifndef ACCRETE_CLIENT_CLI_SEARCH_SPEC_H_
#define ACCRETE_CLIENT_CLI_SEARCH_SPEC_H_

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"
#include "client/cli/commands.h"

namespace accrete::cli {

// `base`, overridden by the flags' spec file and then by the flags themselves. It is not resolved.
absl::StatusOr<v1::JobSpec> ReadSpec(const SearchFlags& flags, v1::JobSpec base);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_SEARCH_SPEC_H_
