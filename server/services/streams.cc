#include "server/services/streams.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/status.h"
#include "proto/rpc/transfer.h"

namespace accrete {
namespace {

constexpr Seconds kBusyPause(0.05);

absl::Status BrokenOff() { return absl::CancelledError("the transfer was broken off"); }

}  // namespace

absl::Status ReceiveUpload(UploadStream& stream, const BeginUpload& begin,
                           const MayGoOn& may_go_on) {
  v1::UploadRequest request;
  if (!stream.Read(&request) || !request.has_start())
    return BadInput("an upload begins with its `start`");
  ASSIGN_OR_RETURN(std::unique_ptr<Upload> upload, begin(request.start()));
  while (upload == nullptr) {
    std::this_thread::sleep_for(kBusyPause);
    RETURN_IF_ERROR(may_go_on());
    ASSIGN_OR_RETURN(upload, begin(request.start()));
  }
  v1::UploadResponse response;
  response.set_offset(upload->offset());
  if (upload->offset() > 0 && !upload->has_all())
    Log("upload_resumed", {{"blob", request.start().hash()}, {"offset", upload->offset()}});
  stream.Write(response);
  while (!upload->has_all()) {
    if (!stream.Read(&request)) return BrokenOff();
    RETURN_IF_ERROR(may_go_on());
    RETURN_IF_ERROR(upload->Append(Blob::Own(std::move(*request.mutable_data()))));
  }
  return upload->Finish();
}

absl::Status SendChunks(const Source& source, const std::string& version,
                        const v1::Bookmark& bookmark, grpc::ServerWriter<v1::Chunk>& writer,
                        const MayGoOn& may_go_on) {
  v1::Chunk chunk;
  chunk.set_size(source.size);
  chunk.set_version(version);
  if (bookmark.version() == version) chunk.set_offset(std::min(bookmark.offset(), source.size));
  if (chunk.offset() > 0) Log("download_resumed", {{"offset", chunk.offset()}});
  const auto send = [&] {
    RETURN_IF_ERROR(may_go_on());
    if (!writer.Write(chunk)) return BrokenOff();
    chunk.set_offset(chunk.offset() + chunk.data().size());
    chunk.clear_data();
    return absl::OkStatus();
  };
  // What the caller has is read all the same, as the checksums cover it.
  uint64_t to_skip = chunk.offset();
  const Sink add = [&](absl::string_view piece) {
    const size_t skipped = std::min<uint64_t>(to_skip, piece.size());
    to_skip -= skipped;
    for (piece.remove_prefix(skipped); !piece.empty();) {
      if (chunk.data().size() == kChunkBytes) RETURN_IF_ERROR(send());
      const absl::string_view part = piece.substr(0, kChunkBytes - chunk.data().size());
      absl::StrAppend(chunk.mutable_data(), part);
      piece.remove_prefix(part.size());
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(source.write(add));
  return send();
}

}  // namespace accrete
