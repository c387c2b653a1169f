#ifndef ACCRETE_SERVER_STORE_BACKUP_H_
#define ACCRETE_SERVER_STORE_BACKUP_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace accrete {

// Copies the store in one folder into another that is empty, as it stood at one moment. A
// coordinator may be using it meanwhile. Every blob is checked against its hash, and one that is
// damaged or missing is left out. Gives a line for each of those.
absl::StatusOr<std::vector<std::string>> CopyStore(const std::string& from, const std::string& to);

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_BACKUP_H_
