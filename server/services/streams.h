#ifndef ACCRETE_SERVER_SERVICES_STREAMS_H_
#define ACCRETE_SERVER_SERVICES_STREAMS_H_

// The coordinator's end of transfers. Neither holds more than a chunk in memory.

#include <functional>
#include <memory>
#include <string>

#include "accrete/v1/services.grpc.pb.h"
#include "server/coordinator/upload.h"

namespace accrete {

using UploadStream = grpc::ServerReaderWriter<v1::UploadResponse, v1::UploadRequest>;
using BeginUpload =
    std::function<absl::StatusOr<std::unique_ptr<Upload>>(const v1::UploadRequest::Start&)>;
// Asked before each chunk. An error ends the transfer.
using MayGoOn = std::function<absl::Status()>;

absl::Status ReceiveUpload(UploadStream& stream, const BeginUpload& begin,
                           const MayGoOn& may_go_on);

// Sends at least one chunk: from the bookmark if that is for this version, or else from the start.
absl::Status SendChunks(const Source& source, const std::string& version,
                        const v1::Bookmark& bookmark, grpc::ServerWriter<v1::Chunk>& writer,
                        const MayGoOn& may_go_on);

}  // namespace accrete

#endif  // ACCRETE_SERVER_SERVICES_STREAMS_H_
