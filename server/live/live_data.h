#ifndef ACCRETE_SERVER_LIVE_LIVE_DATA_H_
#define ACCRETE_SERVER_LIVE_LIVE_DATA_H_

// What the live page shows, as JSON whose types are in web/types.d.ts. All of it comes through the
// desk, so a caller sees what `accrete status` would show them.

#include <string>

#include "server/coordinator/job_desk.h"

namespace accrete {

// The caller's newest jobs and their unfinished ones, and the workers.
absl::StatusOr<std::string> ReadOverview(JobDesk& desk, const v1::TokenInfo& caller);

// A job's status, some hundred iterations from `first` on, and the winner of the last of those.
// NotFound: there is no such job, or it is another user's.
absl::StatusOr<std::string> ReadJob(JobDesk& desk, const v1::TokenInfo& caller,
                                    const std::string& id, size_t first);

}  // namespace accrete

#endif  // ACCRETE_SERVER_LIVE_LIVE_DATA_H_
