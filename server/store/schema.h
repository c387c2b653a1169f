#ifndef ACCRETE_SERVER_STORE_SCHEMA_H_
#define ACCRETE_SERVER_STORE_SCHEMA_H_

#include "absl/status/statusor.h"
#include "server/store/database.h"

namespace accrete {

inline constexpr const char* kStoreFile = "store.db";

// Opens the database among `files`, and gives a new one its tables if `may_create` allows.
// InvalidArgument: it is not a store, or of a later format. Nothing has been changed then.
absl::StatusOr<Database> OpenStoreDatabase(FileSystem& files, bool may_create);

// Commits a change of no effect, after which all that can be read is durable, and nothing else is.
absl::Status SettleStoreDatabase(Database& database);

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_SCHEMA_H_
