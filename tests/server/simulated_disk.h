#ifndef ACCRETE_TESTS_SERVER_SIMULATED_DISK_H_
#define ACCRETE_TESTS_SERVER_SIMULATED_DISK_H_

#include <sqlite3.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/random.h"
#include "server/store/file_system.h"

namespace accrete {

// A disk that knows what has been synced, for blobs and for SQLite alike. For one thread.
class SimulatedDisk : public FileSystem {
 public:
  struct File {
    struct Change {
      size_t offset = 0;
      std::optional<std::string> bytes;  // Without them, the file ends at the offset.
    };
    std::string bytes;
    std::string durable;
    std::vector<Change> unsynced;
  };

  explicit SimulatedDisk(uint64_t seed = 0);
  SimulatedDisk(const SimulatedDisk&) = delete;
  ~SimulatedDisk() override;

  // The process dies after this many more changes and syncs. From then on they fail with no effect.
  void DieAfter(int operations) { operations_left_ = operations; }
  bool is_dead() const { return operations_left_ == 0; }
  // For the next process. After a power cut, each unsynced change may be there or not.
  void Revive(bool power_cut);

  // The files cannot grow past this many bytes together.
  void set_capacity(size_t bytes) { capacity_ = bytes; }
  size_t used() const;
  // The next sync reports an error, and leaves the changes unsynced.
  void FailNextSync() { fails_next_sync_ = true; }
  // Syncs succeed and do nothing, to see that a test notices.
  void IgnoreSyncs() { ignores_syncs_ = true; }

  absl::Status MakeFolder(const std::string& /*name*/) override { return absl::OkStatus(); }
  absl::StatusOr<std::vector<std::string>> List(const std::string& folder) override;
  absl::Status Append(const std::string& name, const Blob& bytes) override;
  absl::StatusOr<Blob> Read(const std::string& name, uint64_t offset, size_t length) override;
  absl::StatusOr<uint64_t> Size(const std::string& name) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status Remove(const std::string& name) override;
  absl::Status Sync(const std::string& name) override;
  DatabasePlace PlaceDatabase(const std::string& name) override { return {name, vfs_.zName}; }

  // For SQLite, and for tests that damage a file.
  absl::Status Change(const std::string& name, File::Change change);

 private:
  using Names = std::map<std::string, std::shared_ptr<File>>;

  absl::Status Operate();

  Random random_;
  const std::string vfs_name_;
  sqlite3_vfs vfs_;
  Names names_;
  Names durable_names_;
  std::optional<int> operations_left_;
  size_t capacity_ = SIZE_MAX;
  bool fails_next_sync_ = false;
  bool ignores_syncs_ = false;
};

// Keeps SQLite's files on `disk`.
sqlite3_vfs MakeSimulatedVfs(SimulatedDisk& disk, const char* name);

}  // namespace accrete

#endif  // ACCRETE_TESTS_SERVER_SIMULATED_DISK_H_
