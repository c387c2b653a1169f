#ifndef ACCRETE_SERVER_STORE_BACKUP_H_
#define ACCRETE_SERVER_STORE_BACKUP_H_

#include <string>

#include "absl/status/status.h"

namespace accrete {

// Copies the store in one folder into another that is empty, as it stood at one moment. A
// coordinator may be using it meanwhile. Every blob is checked against its hash.
absl::Status CopyStore(const std::string& from, const std::string& to);

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_BACKUP_H_
