#ifndef ACCRETE_SERVER_STORE_BLOB_FOLDER_H_
#define ACCRETE_SERVER_STORE_BLOB_FOLDER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/archive.h"
#include "base/clock.h"
#include "base/combiner.h"
#include "server/store/file_system.h"

namespace accrete {

// Blobs as files in blobs/, each named by its hash, and unfinished ones in drafts/. A blob is never
// in memory whole. Thread-safe.
class BlobFolder {
 public:
  // While a copy of it lives, its blob is not removed. None outlives the folder.
  using Hold = std::shared_ptr<void>;

  // A blob that is being written. One that is dropped unfinished can be taken up again.
  class Draft {
   public:
    uint64_t written() const { return written_; }
    // InvalidArgument: that is more than was announced.
    absl::Status Append(const Blob& bytes);
    // Makes it a durable blob. InvalidArgument: the bytes are not those that were announced.
    absl::Status Finish();
    void Discard();

   private:
    friend class BlobFolder;

    BlobFolder* folder_ = nullptr;
    std::shared_ptr<void> claim_;
    std::string name_;
    std::string hash_;
    uint64_t size_ = 0;
    uint64_t written_ = 0;
    Hasher hasher_;
    bool is_published_ = false;
  };

  // `files` outlives the folder.
  BlobFolder(FileSystem& files, Clock clock);
  // Call it first. Gives the hashes of the blobs that are there.
  absl::StatusOr<std::vector<std::string>> Open();

  Hold Keep(const std::string& hash);
  // False if it is held, or could not be removed.
  bool Remove(const std::string& hash);

  // Goes on from what this writer has left of the blob. Empty while another call is writing it.
  absl::StatusOr<std::optional<Draft>> Begin(const std::string& writer, const std::string& hash,
                                             uint64_t size);
  // The same in one go, for a blob whose hash is beyond doubt.
  absl::Status Put(const std::string& hash, const Blob& blob);
  size_t CountOtherDrafts(const std::string& writer, const std::string& hash);
  void DiscardDraftsIdleFor(double seconds);

  // The source holds the blob, and checks it against its hash before it gives the last bytes.
  // DataLoss, from either: the blob is missing or damaged.
  absl::StatusOr<Source> Read(const std::string& hash);
  // The same in one go. OutOfRange: it is larger.
  absl::StatusOr<Blob> ReadIfWithin(const std::string& hash, size_t bytes);
  bool IsIntact(const std::string& hash);
  // A part, unchecked.
  absl::StatusOr<Blob> Peek(const std::string& hash, uint64_t offset, size_t length);

 private:
  std::shared_ptr<void> Claim(const std::string& draft);
  absl::Status Publish(const std::string& draft, const std::string& hash);

  FileSystem& files_;
  const Clock clock_;
  // Blobs that are finished at the same time share one sync of their folder.
  Combiner publisher_;
  std::vector<absl::Status*> unsynced_;  // The outcomes of its present batch.

  std::mutex mutex_;  // Guards everything below.
  std::multiset<std::string> held_;
  std::map<std::string, std::optional<double>> drafts_;  // Since when each is idle, if it is.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_BLOB_FOLDER_H_
