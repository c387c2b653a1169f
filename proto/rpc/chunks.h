#ifndef ACCRETE_PROTO_RPC_CHUNKS_H_
#define ACCRETE_PROTO_RPC_CHUNKS_H_

// Blobs cross the wire as streams of chunks, in either direction.

#include <string>
#include <utility>

#include "accrete/v1/services.pb.h"
#include "base/blob.h"

namespace accrete {

// Sends at least one chunk, and stops early if the other side has gone.
template <typename Writer>
void WriteChunks(const Blob& blob, Writer& writer, const std::string& lease = "") {
  constexpr size_t kChunkBytes = size_t{1} << 20;
  v1::Chunk chunk;
  chunk.set_lease(lease);
  size_t offset = 0;
  do {
    const absl::string_view part = blob.bytes().substr(offset, kChunkBytes);
    chunk.set_data(part.data(), part.size());
    offset += part.size();
  } while (writer.Write(chunk) && offset < blob.size());
}

struct Received {
  Blob blob;
  std::string lease;
};

// Reads to the end of the stream. Whether that end was a clean one is for the call's status to say.
template <typename Reader>
Received ReadChunks(Reader& reader) {
  std::string bytes;
  std::string lease;
  for (v1::Chunk chunk; reader.Read(&chunk);) {
    bytes += chunk.data();
    lease = chunk.lease();
  }
  return {Blob::Own(std::move(bytes)), std::move(lease)};
}

}  // namespace accrete

#endif  // ACCRETE_PROTO_RPC_CHUNKS_H_
