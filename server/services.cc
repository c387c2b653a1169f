#include "server/services.h"

#include <limits>
#include <utility>

#include "accrete/v1/services.grpc.pb.h"
#include "base/secret.h"
#include "base/status.h"
#include "proto/rpc/channel.h"
#include "proto/rpc/chunks.h"

namespace accrete {
namespace {

using grpc::ServerContext;
using grpc::ServerReader;
using grpc::ServerWriter;

constexpr double kWatchSeconds = 0.1;
constexpr double kLeaseWaitSeconds = 0.1;

// The one way into a handler: it checks the token first and translates the status last.
class Gate {
 public:
  Gate(std::string role, const std::string& token)
      : role_(std::move(role)), expected_("Bearer " + token) {}

  template <typename Handler>
  grpc::Status Admit(const ServerContext* context, Handler handler) const {
    const auto found = context->client_metadata().find("authorization");
    if (found == context->client_metadata().end() ||
        !SecretsMatch({found->second.data(), found->second.size()}, expected_)) {
      return {grpc::UNAUTHENTICATED,
              absl::StrCat("the coordinator refused the token; this call needs the ", role_,
                           ".json in its --state folder")};
    }
    return ToGrpc(handler());
  }

 private:
  std::string role_;
  std::string expected_;
};

// A stream that was broken off looks complete to its reader, so the context must be asked.
absl::StatusOr<Received> Receive(const ServerContext* context, ServerReader<v1::Chunk>* reader) {
  Received received = ReadChunks(*reader);
  if (context->IsCancelled()) return absl::CancelledError("the upload was broken off");
  return received;
}

absl::Status Send(const absl::StatusOr<Blob>& blob, ServerWriter<v1::Chunk>* writer) {
  if (blob.ok()) WriteChunks(*blob, *writer);
  return blob.status();
}

class SearchService : public v1::SearchService::Service {
 public:
  SearchService(Coordinator& coordinator, const std::string& token)
      : coordinator_(coordinator), gate_("client", token) {}

  grpc::Status UploadDataset(ServerContext* context, ServerReader<v1::Chunk>* reader,
                             v1::BlobName* name) override {
    return gate_.Admit(context, [&] {
      ASSIGN_OR_RETURN(const Received received, Receive(context, reader));
      name->set_hash(coordinator_.UploadDataset(received.blob));
      return absl::OkStatus();
    });
  }

  grpc::Status SubmitJob(ServerContext* context, const v1::SubmitJobRequest* request,
                         v1::JobStatus* status) override {
    return gate_.Admit(context, [&] {
      ASSIGN_OR_RETURN(*status, coordinator_.SubmitJob(*request));
      return absl::OkStatus();
    });
  }

  grpc::Status ListJobs(ServerContext* context, const v1::ListJobsRequest* /*request*/,
                        ServerWriter<v1::JobStatus>* writer) override {
    return gate_.Admit(context, [&] {
      for (const v1::JobStatus& status : coordinator_.ListJobs()) writer->Write(status);
      return absl::OkStatus();
    });
  }

  grpc::Status GetJob(ServerContext* context, const v1::JobName* job,
                      v1::JobStatus* status) override {
    return gate_.Admit(context, [&] {
      ASSIGN_OR_RETURN(const Coordinator::News news,
                       coordinator_.ReadJob(job->id(), std::numeric_limits<size_t>::max(), 0));
      *status = news.status;
      return absl::OkStatus();
    });
  }

  grpc::Status GetReports(ServerContext* context, const v1::JobName* job,
                          ServerWriter<v1::IterationReport>* writer) override {
    return gate_.Admit(context, [&] {
      ASSIGN_OR_RETURN(const Coordinator::News news, coordinator_.ReadJob(job->id(), 0, 0));
      for (const v1::IterationReport& report : news.reports) writer->Write(report);
      return absl::OkStatus();
    });
  }

  grpc::Status WatchJob(ServerContext* context, const v1::JobName* job,
                        ServerWriter<v1::JobUpdate>* writer) override {
    return gate_.Admit(context, [&] {
      for (size_t sent = 0;;) {
        ASSIGN_OR_RETURN(const Coordinator::News news,
                         coordinator_.ReadJob(job->id(), sent, kWatchSeconds));
        v1::JobUpdate update;
        for (const v1::IterationReport& report : news.reports) {
          *update.mutable_report() = report;
          writer->Write(update);
          ++sent;
        }
        *update.mutable_status() = news.status;
        if (!writer->Write(update)) return absl::CancelledError("the watcher has gone");
        if (!news.status.reason().empty()) return absl::OkStatus();
      }
    });
  }

  grpc::Status CancelJob(ServerContext* context, const v1::JobName* job,
                         v1::JobStatus* status) override {
    return gate_.Admit(context, [&] {
      ASSIGN_OR_RETURN(*status, coordinator_.CancelJob(job->id()));
      return absl::OkStatus();
    });
  }

  grpc::Status DownloadModel(ServerContext* context, const v1::JobName* job,
                             ServerWriter<v1::Chunk>* writer) override {
    return gate_.Admit(context,
                       [&] { return Send(coordinator_.DownloadModel(job->id()), writer); });
  }

 private:
  Coordinator& coordinator_;
  Gate gate_;
};

class WorkService : public v1::WorkService::Service {
 public:
  WorkService(Coordinator& coordinator, const std::string& token)
      : coordinator_(coordinator), gate_("worker", token) {}

  grpc::Status LeaseTask(ServerContext* context, const v1::WorkerInfo* worker,
                         v1::LeaseTaskResponse* response) override {
    return gate_.Admit(context, [&] {
      if (auto lease = coordinator_.LeaseTask(*worker, kLeaseWaitSeconds))
        *response->mutable_lease() = *std::move(lease);
      return absl::OkStatus();
    });
  }

  grpc::Status Heartbeat(ServerContext* context, const v1::HeartbeatRequest* request,
                         v1::HeartbeatResponse* response) override {
    return gate_.Admit(context, [&] {
      *response = coordinator_.Heartbeat(*request);
      return absl::OkStatus();
    });
  }

  grpc::Status GetBlob(ServerContext* context, const v1::GetBlobRequest* request,
                       ServerWriter<v1::Chunk>* writer) override {
    return gate_.Admit(context, [&] {
      return Send(coordinator_.GetBlob(request->lease(), request->hash()), writer);
    });
  }

  grpc::Status PutBlob(ServerContext* context, ServerReader<v1::Chunk>* reader,
                       v1::BlobName* name) override {
    return gate_.Admit(context, [&] {
      ASSIGN_OR_RETURN(const Received received, Receive(context, reader));
      ASSIGN_OR_RETURN(*name->mutable_hash(), coordinator_.PutBlob(received.lease, received.blob));
      return absl::OkStatus();
    });
  }

  grpc::Status CompleteTask(ServerContext* context, const v1::CompleteTaskRequest* request,
                            v1::CompleteTaskResponse* /*response*/) override {
    return gate_.Admit(context, [&] { return coordinator_.CompleteTask(*request); });
  }

 private:
  Coordinator& coordinator_;
  Gate gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSearchService(Coordinator& coordinator,
                                                 const std::string& token) {
  return std::make_unique<SearchService>(coordinator, token);
}

std::unique_ptr<grpc::Service> MakeWorkService(Coordinator& coordinator, const std::string& token) {
  return std::make_unique<WorkService>(coordinator, token);
}

}  // namespace accrete
