#include "server/store/database.h"

#include <sqlite3.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"

namespace accrete {
namespace {

constexpr int kBusyMilliseconds = 5000;

absl::Status Damaged(absl::string_view evidence) {
  return absl::DataLossError(absl::StrCat("the store in the state folder is damaged (", evidence,
                                          "); restore the folder from a backup"));
}

int Bind(sqlite3_stmt* statement, int place, const Database::Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value))
    return sqlite3_bind_int64(statement, place, *number);
  if (const auto* text = std::get_if<absl::string_view>(&value)) {
    // A null pointer would bind NULL.
    return sqlite3_bind_text64(statement, place, text->empty() ? "" : text->data(), text->size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  const std::string bytes = std::get<const Database::Message*>(value)->SerializeAsString();
  return sqlite3_bind_blob64(statement, place, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
}

}  // namespace

int64_t Database::Row::Integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Database::Row::Text(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {start, start + sqlite3_column_bytes(statement_, column)};
}

absl::Status Database::Row::Parse(int column, Message& message) const {
  if (message.ParseFromString(Text(column))) return absl::OkStatus();
  return Damaged("a row is no " + message.GetTypeName());
}

Database::Database(sqlite3* connection) : connection_(connection, sqlite3_close) {}

absl::StatusOr<Database> Database::Open(const FileSystem::DatabasePlace& place) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(place.path.c_str(), &connection,
                                   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, place.vfs);
  Database database(connection);
  RETURN_IF_ERROR(database.Check(code));
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
  // The log's space stays allocated, so that a restart or a backup needs none on a full disk.
  int keep_log = 1;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_PERSIST_WAL, &keep_log);
  return database;
}

absl::Status Database::Run(absl::string_view sql, std::initializer_list<Value> values,
                           const RowReader& reader) {
  ASSIGN_OR_RETURN(sqlite3_stmt * statement, Prepare(sql));
  const absl::Cleanup reset = [&] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
  for (int place = 1; const Value& value : values)
    RETURN_IF_ERROR(Check(Bind(statement, place++, value)));
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    if (reader) RETURN_IF_ERROR(reader(Row(statement)));
  }
  return Check(code);
}

absl::StatusOr<int64_t> Database::Integer(absl::string_view sql,
                                          std::initializer_list<Value> values) {
  int64_t number = 0;
  RETURN_IF_ERROR(Run(sql, values, [&](const Row& row) {
    number = row.Integer(0);
    return absl::OkStatus();
  }));
  return number;
}

absl::StatusOr<std::vector<std::string>> Database::Texts(absl::string_view sql,
                                                         std::initializer_list<Value> values) {
  std::vector<std::string> texts;
  RETURN_IF_ERROR(Run(sql, values, [&](const Row& row) {
    texts.push_back(row.Text(0));
    return absl::OkStatus();
  }));
  return texts;
}

absl::Status Database::RunScript(const std::string& sql) {
  return Check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Database::Transact(const std::function<absl::Status()>& writes) {
  // After some errors SQLite has rolled back by itself.
  const absl::Cleanup roll_back = [&] {
    if (sqlite3_get_autocommit(connection_.get()) == 0) Run("ROLLBACK").IgnoreError();
  };
  RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  RETURN_IF_ERROR(writes());
  return Run("COMMIT");
}

void Database::RewindLog() { RunScript("PRAGMA wal_checkpoint(RESTART)").IgnoreError(); }

absl::Status Database::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return absl::OkStatus();
  const char* cause = sqlite3_errmsg(connection_.get());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return Damaged(cause);
  // SQLite calls a quota, and a full disk under its shared memory, I/O errors.
  const int error = code == SQLITE_IOERR ? sqlite3_system_errno(connection_.get()) : 0;
  if (code == SQLITE_FULL || error == ENOSPC || error == EDQUOT || error == EFBIG)
    return DiskIsFull(cause);
  return absl::InternalError(absl::StrCat("cannot use the store in the state folder: ", cause,
                                          "; check its disk, free space and permissions"));
}

absl::StatusOr<sqlite3_stmt*> Database::Prepare(absl::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end())
    return found->second.get();
  sqlite3_stmt* statement = nullptr;
  RETURN_IF_ERROR(Check(sqlite3_prepare_v2(connection_.get(), sql.data(),
                                           static_cast<int>(sql.size()), &statement, nullptr)));
  statements_.emplace(sql, Statement(statement, sqlite3_finalize));
  return statement;
}

}  // namespace accrete
