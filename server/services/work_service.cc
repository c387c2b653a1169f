#include <algorithm>

#include "accrete/v1/services.grpc.pb.h"
#include "base/status.h"
#include "server/services/gate.h"
#include "server/services/services.h"
#include "server/services/streams.h"

namespace accrete {
namespace {

using grpc::ServerContext;
using Caller = const v1::TokenInfo&;

constexpr double kLeaseWaitSeconds = 2;
// Many workers share a name, and each slot has at most one stream.
constexpr size_t kMostStreams = 4096;

class WorkService : public v1::WorkService::Service {
 public:
  explicit WorkService(Coordinator& coordinator)
      : dispatcher_(coordinator.dispatcher()),
        gate_(coordinator.keyring(), v1::TokenInfo::WORKER, kMostStreams),
        // An idle worker's calls are its only sign of life.
        wait_(std::min(kLeaseWaitSeconds, coordinator.options().lease_seconds / 2)) {}

  grpc::Status LeaseTask(ServerContext* context, const v1::WorkerInfo* worker,
                         v1::LeaseTaskResponse* response) override {
    return gate_.Answer(context, response, [&](Caller caller) {
      return dispatcher_.LeaseTask(caller, *worker, wait_,
                                   [&] { return gate_.Recheck(context).ok(); });
    });
  }

  grpc::Status Heartbeat(ServerContext* context, const v1::HeartbeatRequest* request,
                         v1::HeartbeatResponse* response) override {
    return gate_.Answer(context, response,
                        [&](Caller caller) { return dispatcher_.Heartbeat(caller, *request); });
  }

  grpc::Status GetBlob(ServerContext* context, const v1::GetBlobRequest* request,
                       grpc::ServerWriter<v1::Chunk>* writer) override {
    return gate_.AdmitStream(context, [&](Caller caller) {
      ASSIGN_OR_RETURN(const Source source, dispatcher_.OpenBlob(caller, *request));
      return SendChunks(source, request->hash(), request->bookmark(), *writer,
                        [&] { return gate_.Recheck(context); });
    });
  }

  grpc::Status GetSmallBlobs(ServerContext* context, const v1::GetSmallBlobsRequest* request,
                             v1::GetSmallBlobsResponse* response) override {
    return gate_.Answer(context, response,
                        [&](Caller caller) { return dispatcher_.GetSmallBlobs(caller, *request); });
  }

  grpc::Status PutBlob(ServerContext* context, UploadStream* stream) override {
    return gate_.AdmitStream(context, [&](Caller caller) {
      return ReceiveUpload(
          *stream, [&](const auto& start) { return dispatcher_.BeginUpload(caller, start); },
          [&] { return gate_.Recheck(context); });
    });
  }

  grpc::Status CompleteTask(ServerContext* context, const v1::CompleteTaskRequest* request,
                            v1::CompleteTaskResponse* /*response*/) override {
    return gate_.Admit(context,
                       [&](Caller caller) { return dispatcher_.CompleteTask(caller, *request); });
  }

 private:
  Dispatcher& dispatcher_;
  Gate gate_;
  const double wait_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkService(Coordinator& coordinator) {
  return std::make_unique<WorkService>(coordinator);
}

}  // namespace accrete
