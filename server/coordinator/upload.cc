#include "server/coordinator/upload.h"

#include <utility>

#include "base/status.h"

namespace accrete {

absl::StatusOr<std::unique_ptr<Upload>> Upload::Begin(Store& store,
                                                      const v1::UploadRequest::Start& start,
                                                      Terms terms) {
  auto draft = store.blobs().Begin(terms.writer, start.hash(), start.size());
  if (!draft.ok()) return terms.conclude(draft.status());
  if (!draft->has_value()) return nullptr;
  auto upload = std::make_unique<Upload>(start.size());
  upload->terms_ = std::move(terms);
  upload->hold_ = store.blobs().Keep(start.hash());
  upload->draft_ = *std::move(draft);
  store.Doubt(start.hash());
  return upload;
}

Upload::~Upload() {
  if (draft_ && !terms_.resumable) draft_->Discard();
}

absl::Status Upload::Append(const Blob& bytes) {
  const absl::Status appended = draft_->Append(bytes);
  return appended.ok() ? appended : terms_.conclude(appended);
}

absl::Status Upload::Finish() {
  return draft_ ? terms_.conclude(draft_->Finish()) : absl::OkStatus();
}

}  // namespace accrete
