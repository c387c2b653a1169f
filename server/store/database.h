#ifndef ACCRETE_SERVER_STORE_DATABASE_H_
#define ACCRETE_SERVER_STORE_DATABASE_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "google/protobuf/message_lite.h"
#include "server/store/file_system.h"

struct sqlite3;
struct sqlite3_stmt;

namespace accrete {

// One connection to SQLite. The caller serialises all calls.
//
// ResourceExhausted: the disk is full. DataLoss: the file is damaged. Internal: anything else.
class Database {
 public:
  using Message = google::protobuf::MessageLite;
  using Value = std::variant<int64_t, absl::string_view, const Message*>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    int64_t Integer(int column) const;
    std::string Text(int column) const;
    absl::Status Parse(int column, Message& message) const;

   private:
    sqlite3_stmt* statement_;
  };
  using RowReader = std::function<absl::Status(const Row&)>;

  // The file must be there.
  static absl::StatusOr<Database> Open(const FileSystem::DatabasePlace& place);

  // Runs one statement, with a value for each `?`. `sql` is a literal, and is prepared only once.
  absl::Status Run(absl::string_view sql, std::initializer_list<Value> values = {},
                   const RowReader& reader = {});
  // The first column of the last row, or 0 if there is none.
  absl::StatusOr<int64_t> Integer(absl::string_view sql, std::initializer_list<Value> values = {});
  // The first column of each row.
  absl::StatusOr<std::vector<std::string>> Texts(absl::string_view sql,
                                                 std::initializer_list<Value> values = {});
  absl::Status RunScript(const std::string& sql);

  // All that `writes` does is durable once this succeeds. Otherwise none of it is visible.
  absl::Status Transact(const std::function<absl::Status()>& writes);

  // Tries to have the next writes reuse the space of the log, instead of adding to it.
  void RewindLog();

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  explicit Database(sqlite3* connection);
  absl::Status Check(int code) const;
  absl::StatusOr<sqlite3_stmt*> Prepare(absl::string_view sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<absl::string_view, Statement> statements_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_DATABASE_H_
