#include "server/store/backup.h"

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "server/store/blob_folder.h"
#include "server/store/schema.h"

namespace accrete {
namespace {

absl::StatusOr<Database> Snapshot(Database& original, FileSystem& target) {
  RETURN_IF_ERROR(target.Append(kStoreFile, Blob()));
  const FileSystem::DatabasePlace place = target.PlaceDatabase(kStoreFile);
  RETURN_IF_ERROR(original.Run("VACUUM INTO ?", {place.path}));
  RETURN_IF_ERROR(target.Sync(kStoreFile));
  return Database::Open(place);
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

absl::StatusOr<std::vector<std::string>> Copy(Database& original, FileSystem& source,
                                              FileSystem& target) {
  BlobFolder originals(source, SteadySeconds);
  BlobFolder copies(target, SteadySeconds);
  RETURN_IF_ERROR(copies.Open().status());
  ASSIGN_OR_RETURN(Database snapshot, Snapshot(original, target));
  ASSIGN_OR_RETURN(const std::vector<std::string> hashes,
                   snapshot.Texts("SELECT hash FROM uses UNION SELECT hash FROM uploads"));
  std::vector<std::string> left_out;
  for (const std::string& hash : hashes) {
    absl::Status copied = CopyBlob(hash, originals, copies);
    if (copied.ok()) continue;
    if (!absl::IsDataLoss(copied)) return copied;
    ASSIGN_OR_RETURN(const std::vector<std::string> jobs,
                     snapshot.Texts("SELECT DISTINCT ', in job ' || id || ' of ' || owner "
                                    "FROM uses, jobs WHERE hash = ? AND number = job",
                                    {hash}));
    left_out.push_back(absl::StrCat("blobs/", hash, absl::StrJoin(jobs, "")));
  }
  // If the copy is laid over a folder, that folder's log must not be replayed onto it.
  RETURN_IF_ERROR(target.Append(absl::StrCat(kStoreFile, "-wal"), Blob()));
  return left_out;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> CopyStore(const std::string& from, const std::string& to) {
  const std::unique_ptr<FileSystem> source = OpenDiskFileSystem(from);
  ASSIGN_OR_RETURN(Database database, OpenStoreDatabase(*source, /*may_create=*/false));
  const std::shared_ptr<void> blobs_stay = source->LockBlobs(FileSystem::LockKind::kAwaitShare);
  if (blobs_stay == nullptr) return absl::InternalError("cannot lock the state folder's blobs/");
  auto left_out = Copy(database, *source, *OpenDiskFileSystem(to));
  if (!absl::IsResourceExhausted(left_out.status())) return left_out;
  return absl::ResourceExhaustedError("the copy's disk is full; choose another for --out");
}

}  // namespace accrete
