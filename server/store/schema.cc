#include "server/store/schema.h"

#include "base/status.h"

namespace accrete {
namespace {

constexpr int kApplicationId = 0x41435254;  // "ACRT"
constexpr int kFormatVersion = 1;

// The records are the messages of store.proto, table.proto, report.proto and job.proto.
constexpr const char* kTables = R"(
  CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
    request TEXT NOT NULL, ended INTEGER NOT NULL, record BLOB NOT NULL, UNIQUE (owner, request));
  CREATE INDEX jobs_by_owner ON jobs (owner, number);
  CREATE INDEX unfinished_jobs ON jobs (number) WHERE NOT ended;

  CREATE TABLE headers (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    dataset TEXT NOT NULL, record BLOB NOT NULL);
  CREATE INDEX headers_by_dataset ON headers (dataset);
  CREATE TABLE searches (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    record BLOB NOT NULL);
  CREATE TABLE tasks (job INTEGER REFERENCES jobs ON DELETE CASCADE, place INTEGER,
    record BLOB NOT NULL, PRIMARY KEY (job, place));
  CREATE TABLE reports (job INTEGER REFERENCES jobs ON DELETE CASCADE, iteration INTEGER,
    record BLOB NOT NULL, PRIMARY KEY (job, iteration));

  -- A blob stays while a row here or in uploads names it. Place -1 is the job's search.
  CREATE TABLE uses (job INTEGER, place INTEGER, hash TEXT, PRIMARY KEY (job, place, hash))
    WITHOUT ROWID;
  CREATE INDEX uses_by_hash ON uses (hash);
  CREATE TABLE uploads (hash TEXT, owner TEXT, PRIMARY KEY (hash, owner)) WITHOUT ROWID;

  CREATE TABLE tokens (hash TEXT PRIMARY KEY, record BLOB NOT NULL);
)";

}  // namespace

absl::StatusOr<Database> OpenStoreDatabase(FileSystem& files, bool may_create) {
  const absl::Status orphaned =
      BadInput("the state folder has lost its ", kStoreFile,
               "; restore the folder from a backup, or choose an empty one");
  // SQLite would make a file that others can read.
  if (may_create) RETURN_IF_ERROR(files.Append(kStoreFile, Blob()));
  if (absl::IsNotFound(files.Size(kStoreFile).status())) return orphaned;
  ASSIGN_OR_RETURN(Database database, Database::Open(files.PlaceDatabase(kStoreFile)));
  ASSIGN_OR_RETURN(const int64_t tables, database.Integer("SELECT count(*) FROM sqlite_master"));
  ASSIGN_OR_RETURN(const int64_t application, database.Integer("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const int64_t version, database.Integer("PRAGMA user_version"));
  if (tables == 0 && !may_create) return orphaned;
  if (tables > 0 && application != kApplicationId)
    return BadInput(kStoreFile, " in the state folder is not accrete's; choose another folder");
  if (version > kFormatVersion) {
    return BadInput("the state folder is from a later format (version ", version,
                    "; this accrete reads up to ", kFormatVersion, "); upgrade accrete to open it");
  }
  RETURN_IF_ERROR(database.RunScript(
      "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;"
      "PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY;"));
  if (tables > 0) return database;
  RETURN_IF_ERROR(database.Transact([&] {
    return database.RunScript(absl::StrCat(kTables, "PRAGMA application_id = ", kApplicationId,
                                           "; PRAGMA user_version = ", kFormatVersion));
  }));
  RETURN_IF_ERROR(files.Sync("."));
  return database;
}

absl::Status SettleStoreDatabase(Database& database) {
  const std::string commit = absl::StrCat("PRAGMA user_version = ", kFormatVersion);
  absl::Status settled = database.RunScript(commit);
  if (!absl::IsResourceExhausted(settled)) return settled;
  database.RewindLog();
  return database.RunScript(commit);
}

}  // namespace accrete
