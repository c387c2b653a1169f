#ifndef ACCRETE_CLIENT_CLI_FIT_STATE_H_
#define ACCRETE_CLIENT_CLI_FIT_STATE_H_

// How `fit --state` finds the search of an earlier run, and goes on with it.

#include <optional>
#include <string>

#include "client/cli/search_request.h"
#include "client/cpp/client.h"
#include "server/state_folder.h"

namespace accrete::cli {

// In memory if there is no folder. A coordinator's own folder is refused.
absl::StatusOr<State> OpenFitState(const std::string& folder, bool keeps_activity);

// The job in the folder, if any. It is ended, so that neither its clock nor a dead run's leases
// hold while the table is read.
absl::StatusOr<std::optional<v1::JobStatus>> PauseEarlierJob(const Client& client);

// Equal for two runs that differ in nothing but their limits.
std::string NameSearch(const SearchRequest& request);

// Puts the table back, if its copy in the folder is damaged or gone.
absl::Status MendTable(Store& store, const Dataset& dataset);

// Goes on up to the request's limits, which cover all runs together.
absl::Status PickUp(const Client& client, const v1::JobStatus& earlier,
                    const SearchRequest& request, const std::string& folder);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_FIT_STATE_H_
