// SQLite's view of a SimulatedDisk, for one connection at a time.

#include <algorithm>
#include <cstring>
#include <deque>

#include "tests/server/simulated_disk.h"

namespace accrete {
namespace {

struct Handle : sqlite3_file {
  SimulatedDisk* disk;
  std::string name;
  bool must_sync_folder;  // As SQLite's own code does for a journal, at its first sync.
  std::deque<std::vector<char>> shared_memory;
};

Handle& Of(sqlite3_file* file) { return *static_cast<Handle*>(file); }
SimulatedDisk& DiskOf(sqlite3_vfs* vfs) { return *static_cast<SimulatedDisk*>(vfs->pAppData); }

int Code(const absl::Status& status) {
  if (status.ok()) return SQLITE_OK;
  return absl::IsResourceExhausted(status) ? SQLITE_FULL : SQLITE_IOERR;
}

int Close(sqlite3_file* file) {
  Of(file).~Handle();
  return SQLITE_OK;
}

int Read(sqlite3_file* file, void* out, int size, sqlite3_int64 offset) {
  const Blob bytes = Of(file).disk->Read(Of(file).name, offset, size).value_or(Blob());
  std::memset(out, 0, size);
  std::ranges::copy(bytes.bytes(), static_cast<char*>(out));
  return std::cmp_equal(bytes.size(), size) ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  return Code(Of(file).disk->Change(
      Of(file).name,
      {static_cast<size_t>(offset), std::string(static_cast<const char*>(bytes), size)}));
}

int Truncate(sqlite3_file* file, sqlite3_int64 size) {
  return Code(Of(file).disk->Change(Of(file).name, {static_cast<size_t>(size)}));
}

int Sync(sqlite3_file* file, int /*flags*/) {
  Handle& handle = Of(file);
  absl::Status synced = handle.disk->Sync(handle.name);
  if (synced.ok() && handle.must_sync_folder) synced = handle.disk->Sync(".");
  handle.must_sync_folder &= !synced.ok();
  return Code(synced);
}

int Size(sqlite3_file* file, sqlite3_int64* size) {
  *size = static_cast<sqlite3_int64>(Of(file).disk->Size(Of(file).name).value_or(0));
  return SQLITE_OK;
}

int MapSharedMemory(sqlite3_file* file, int region, int size, int extend, void volatile** out) {
  auto& regions = Of(file).shared_memory;
  while (extend != 0 && std::ssize(regions) <= region) regions.emplace_back(size);
  *out = region < std::ssize(regions) ? regions[region].data() : nullptr;
  return SQLITE_OK;
}

constexpr auto kSucceed = [](auto... /*arguments*/) { return SQLITE_OK; };

constexpr sqlite3_io_methods kMethods = {
    .iVersion = 2,
    .xClose = Close,
    .xRead = Read,
    .xWrite = Write,
    .xTruncate = Truncate,
    .xSync = Sync,
    .xFileSize = Size,
    .xLock = kSucceed,
    .xUnlock = kSucceed,
    .xCheckReservedLock = [](sqlite3_file* /*file*/, int* is_locked) { return *is_locked = 0; },
    .xFileControl = [](auto... /*arguments*/) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file* /*file*/) { return 4096; },
    .xDeviceCharacteristics =
        [](sqlite3_file* /*file*/) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = MapSharedMemory,
    .xShmLock = kSucceed,
    .xShmBarrier = [](sqlite3_file* /*file*/) {},
    .xShmUnmap = kSucceed};

int Open(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* out_flags) {
  file->pMethods = nullptr;
  if (name == nullptr || !DiskOf(vfs).Append(name, Blob()).ok()) return SQLITE_CANTOPEN;
  new (file) Handle{{&kMethods}, &DiskOf(vfs), name, (flags & SQLITE_OPEN_MAIN_DB) == 0};
  if (out_flags != nullptr) *out_flags = flags;
  return SQLITE_OK;
}

int Delete(sqlite3_vfs* vfs, const char* name, int sync_folder) {
  const absl::Status removed = DiskOf(vfs).Remove(name);
  if (absl::IsNotFound(removed)) return SQLITE_IOERR_DELETE_NOENT;
  return Code(removed.ok() && sync_folder != 0 ? DiskOf(vfs).Sync(".") : removed);
}

int Access(sqlite3_vfs* vfs, const char* name, int /*flags*/, int* exists) {
  *exists = DiskOf(vfs).Size(name).value_or(0) > 0 ? 1 : 0;
  return SQLITE_OK;
}

int FullName(sqlite3_vfs* /*vfs*/, const char* name, int size, char* out) {
  sqlite3_snprintf(size, out, "%s", name);
  return SQLITE_OK;
}

}  // namespace

sqlite3_vfs MakeSimulatedVfs(SimulatedDisk& disk, const char* name) {
  sqlite3_vfs vfs = *sqlite3_vfs_find(nullptr);
  vfs.szOsFile = sizeof(Handle);
  vfs.zName = name;
  vfs.pAppData = &disk;
  vfs.xOpen = Open;
  vfs.xDelete = Delete;
  vfs.xAccess = Access;
  vfs.xFullPathname = FullName;
  vfs.xGetLastError = kSucceed;
  return vfs;
}

}  // namespace accrete
