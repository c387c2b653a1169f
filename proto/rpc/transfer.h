#ifndef ACCRETE_PROTO_RPC_TRANSFER_H_
#define ACCRETE_PROTO_RPC_TRANSFER_H_

// The caller's end of transfers. Each function makes one try, and the next goes on from there.

#include <functional>

#include "accrete/v1/services.grpc.pb.h"
#include "base/blob.h"
#include "proto/rpc/channel.h"

namespace accrete {

inline constexpr size_t kChunkBytes = size_t{256} << 10;

// Sends what the coordinator lacks of the blob that `start` announces. `on_answer` is called once
// the coordinator has been heard from.
grpc::Status SendBlob(grpc::ClientReaderWriter<v1::UploadRequest, v1::UploadResponse>& stream,
                      const v1::UploadRequest::Start& start, const Blob& blob,
                      const std::function<void()>& on_answer = {});

v1::UploadRequest::Start Announce(const Blob& blob);

v1::Bookmark BookmarkAfter(const v1::Chunk& chunk);

// Hands each message of a stream to `take`. An error from that ends the call, and is the result.
template <typename Message, typename Taker>
grpc::Status ReadStream(grpc::ClientReader<Message>& reader, grpc::ClientContext& call,
                        const Taker& take) {
  absl::Status taken;
  for (Message message; taken.ok() && reader.Read(&message);) taken = take(message);
  if (!taken.ok()) call.TryCancel();
  const grpc::Status finished = reader.Finish();
  return taken.ok() ? finished : ToGrpc(taken);
}

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_TRANSFER_H_
