#ifndef ACCRETE_SERVER_COORDINATOR_UPLOAD_H_
#define ACCRETE_SERVER_COORDINATOR_UPLOAD_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "accrete/v1/services.pb.h"
#include "server/store/store.h"

namespace accrete {

// A blob on its way into the store. One thread uses it.
class Upload {
 public:
  struct Terms {
    std::string writer;
    // Otherwise the bytes of an upload that is broken off are discarded.
    bool resumable = false;
    // Hears how writing the blob has ended. If well, it makes a row name it. It gives the verdict.
    std::function<absl::Status(const absl::Status&)> conclude;
  };

  // Null while another call of the writer's is sending the same blob.
  static absl::StatusOr<std::unique_ptr<Upload>> Begin(Store& store,
                                                       const v1::UploadRequest::Start& start,
                                                       Terms terms);
  // For a blob of that size that the writer has already.
  explicit Upload(uint64_t size) : size_(size) {}
  ~Upload();

  uint64_t offset() const { return draft_ ? draft_->written() : size_; }
  bool has_all() const { return offset() == size_; }

  // These two are as for a draft. An error from either is the end.
  absl::Status Append(const Blob& bytes);
  absl::Status Finish();

 private:
  uint64_t size_;
  Terms terms_;
  BlobFolder::Hold hold_;
  std::optional<BlobFolder::Draft> draft_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_UPLOAD_H_
