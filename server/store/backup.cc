#include "server/store/backup.h"

#include <set>

#include "base/status.h"
#include "server/store/blob_folder.h"
#include "server/store/schema.h"

namespace accrete {
namespace {

// A coordinator may remove a blob between the snapshot and its turn. The next snapshot has no need
// of it, and finds nearly all of its own blobs copied.
constexpr int kMostSnapshots = 20;

// Gives the blobs that it names.
absl::StatusOr<std::vector<std::string>> Snapshot(Database& original, FileSystem& target) {
  target.Remove(kStoreFile).IgnoreError();
  RETURN_IF_ERROR(target.Append(kStoreFile, Blob()));
  const FileSystem::DatabasePlace place = target.PlaceDatabase(kStoreFile);
  RETURN_IF_ERROR(original.Run("VACUUM INTO ?", {place.path}));
  RETURN_IF_ERROR(target.Sync(kStoreFile));
  ASSIGN_OR_RETURN(Database copy, Database::Open(place));
  return copy.Texts("SELECT hash FROM uses UNION SELECT hash FROM uploads");
}

absl::Status CopyBlob(const std::string& hash, BlobFolder& from, BlobFolder& to) {
  ASSIGN_OR_RETURN(const Source source, from.Read(hash));
  ASSIGN_OR_RETURN(std::optional<BlobFolder::Draft> draft, to.Begin("backup", hash, source.size));
  absl::Status copied = source.write(
      [&](absl::string_view piece) { return draft->Append(Blob::Own(std::string(piece))); });
  if (copied.ok()) return draft->Finish();
  draft->Discard();
  return copied;
}

}  // namespace

absl::Status CopyStore(const std::string& from, const std::string& to) {
  const std::unique_ptr<FileSystem> source = OpenDiskFileSystem(from);
  const std::unique_ptr<FileSystem> target = OpenDiskFileSystem(to);
  ASSIGN_OR_RETURN(Database database, OpenStoreDatabase(*source, /*may_create=*/false));
  BlobFolder originals(*source, SteadySeconds);
  BlobFolder copies(*target, SteadySeconds);
  RETURN_IF_ERROR(copies.Open().status());

  std::set<std::string> copied;
  absl::Status lost;
  for (int snapshot = 0; snapshot < kMostSnapshots; ++snapshot) {
    ASSIGN_OR_RETURN(const std::vector<std::string> hashes, Snapshot(database, *target));
    lost = absl::OkStatus();
    for (const std::string& hash : hashes) {
      const absl::Status status =
          copied.contains(hash) ? absl::OkStatus() : CopyBlob(hash, originals, copies);
      if (status.ok()) copied.insert(hash);
      if (!status.ok() && !absl::IsDataLoss(status) && !absl::IsNotFound(status)) return status;
      lost.Update(status);
    }
    if (lost.ok()) break;
  }
  return lost;
}

}  // namespace accrete
