#include "proto/rpc/transfer.h"

namespace accrete {

grpc::Status SendBlob(grpc::ClientReaderWriter<v1::UploadRequest, v1::UploadResponse>& stream,
                      const v1::UploadRequest::Start& start, const Blob& blob,
                      const std::function<void()>& on_answer) {
  v1::UploadRequest request;
  *request.mutable_start() = start;
  if (v1::UploadResponse answer; stream.Write(request) && stream.Read(&answer)) {
    if (on_answer) on_answer();
    for (size_t offset = answer.offset(); offset < blob.size(); offset += kChunkBytes) {
      const absl::string_view part = blob.bytes().substr(offset, kChunkBytes);
      request.set_data(part.data(), part.size());
      if (!stream.Write(request)) break;
    }
  }
  stream.WritesDone();
  return stream.Finish();
}

v1::UploadRequest::Start Announce(const Blob& blob) {
  v1::UploadRequest::Start start;
  start.set_hash(Hash(blob.bytes()));
  start.set_size(blob.size());
  return start;
}

v1::Bookmark BookmarkAfter(const v1::Chunk& chunk) {
  v1::Bookmark bookmark;
  bookmark.set_offset(chunk.offset() + chunk.data().size());
  bookmark.set_version(chunk.version());
  return bookmark;
}

}  // namespace accrete
