#include <utility>

#include "accrete/v1/services.grpc.pb.h"
#include "base/status.h"
#include "server/services/gate.h"
#include "server/services/services.h"
#include "server/services/streams.h"

namespace accrete {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;
using Caller = const v1::TokenInfo&;

constexpr double kWatchSeconds = 0.1;

class SearchService : public v1::SearchService::Service {
 public:
  explicit SearchService(Coordinator& coordinator)
      : desk_(coordinator.desk()),
        gate_(coordinator.keyring(), v1::TokenInfo::USER, coordinator.options().max_streams) {}

  grpc::Status UploadDataset(ServerContext* context, UploadStream* stream) override {
    return gate_.AdmitStream(context, [&](Caller caller) {
      return ReceiveUpload(
          *stream, [&](const auto& start) { return desk_.BeginUpload(caller, start); },
          [&] { return gate_.Recheck(context); });
    });
  }

  grpc::Status SubmitJob(ServerContext* context, const v1::SubmitJobRequest* request,
                         v1::JobStatus* status) override {
    return gate_.Answer(context, status,
                        [&](Caller caller) { return desk_.Submit(caller, *request); });
  }

  grpc::Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return gate_.Answer(context, response,
                        [&](Caller caller) { return desk_.ListJobs(caller, *request); });
  }

  grpc::Status ListWorkers(ServerContext* context, const v1::ListWorkersRequest* /*request*/,
                           v1::ListWorkersResponse* response) override {
    return gate_.Answer(context, response, [&](Caller /*caller*/) { return desk_.ListWorkers(); });
  }

  grpc::Status GetJob(ServerContext* context, const v1::JobName* job,
                      v1::JobStatus* status) override {
    return gate_.Answer(context, status,
                        [&](Caller caller) { return desk_.Get(caller, job->id()); });
  }

  grpc::Status GetReports(ServerContext* context, const v1::JobName* job,
                          ServerWriter<v1::IterationReport>* writer) override {
    return gate_.AdmitStream(context, [&](Caller caller) {
      for (size_t next = 0;;) {
        RETURN_IF_ERROR(gate_.Recheck(context));
        ASSIGN_OR_RETURN(const JobDesk::News news, desk_.ReadNews(caller, job->id(), next, 0));
        if (news.reports.empty()) return absl::OkStatus();
        for (const v1::IterationReport& report : news.reports) writer->Write(report);
        next += news.reports.size();
      }
    });
  }

  // A watcher reads the store at its own pace, with no lock held and nothing queued for it.
  grpc::Status WatchJob(ServerContext* context, const v1::WatchJobRequest* request,
                        ServerWriter<v1::JobUpdate>* writer) override {
    return gate_.AdmitStream(context, [&](Caller caller) {
      v1::Bookmark activity_from = request->activity_from();
      for (size_t next = request->first_iteration();;) {
        ASSIGN_OR_RETURN(JobDesk::News news,
                         desk_.ReadNews(caller, request->id(), next, kWatchSeconds));
        RETURN_IF_ERROR(gate_.Recheck(context));
        if (request->has_activity_from())
          RETURN_IF_ERROR(SendActivity(context, caller, request->id(), activity_from, *writer));
        v1::JobUpdate update;
        for (v1::IterationReport& report : news.reports) {
          *update.mutable_report() = std::move(report);
          writer->Write(update);
          ++next;
        }
        if (!news.reports.empty() && std::cmp_less(next, news.status.iterations())) continue;
        *update.mutable_status() = news.status;
        writer->Write(update);
        if (!news.status.reason().empty()) return absl::OkStatus();
      }
    });
  }

  grpc::Status CancelJob(ServerContext* context, const v1::JobName* job,
                         v1::JobStatus* status) override {
    return gate_.Answer(context, status,
                        [&](Caller caller) { return desk_.Cancel(caller, job->id()); });
  }

  grpc::Status ResumeJob(ServerContext* context, const v1::ResumeJobRequest* request,
                         v1::JobStatus* status) override {
    return gate_.Answer(context, status,
                        [&](Caller caller) { return desk_.Resume(caller, *request); });
  }

  grpc::Status DeleteJob(ServerContext* context, const v1::JobName* job,
                         v1::DeleteJobResponse* /*response*/) override {
    return gate_.Admit(context, [&](Caller caller) { return desk_.Delete(caller, job->id()); });
  }

  grpc::Status DownloadModel(ServerContext* context, const v1::DownloadModelRequest* request,
                             ServerWriter<v1::Chunk>* writer) override {
    return gate_.AdmitStream(context, [&](Caller caller) {
      ASSIGN_OR_RETURN(const JobDesk::Model model, desk_.OpenModel(caller, request->id()));
      return SendChunks(model.file, model.version, request->bookmark(), *writer,
                        [&] { return gate_.Recheck(context); });
    });
  }

  grpc::Status GetReviewTask(ServerContext* context, const v1::JobName* job,
                             v1::Task* task) override {
    return gate_.Answer(context, task,
                        [&](Caller caller) { return desk_.PlanReview(caller, job->id()); });
  }

  grpc::Status GetEntries(ServerContext* context, const v1::JobName* job,
                          v1::Entries* entries) override {
    return gate_.Answer(context, entries,
                        [&](Caller caller) { return desk_.ListEntries(caller, job->id()); });
  }

  grpc::Status DownloadBlob(ServerContext* context, const v1::DownloadBlobRequest* request,
                            ServerWriter<v1::Chunk>* writer) override {
    return gate_.AdmitStream(context, [&](Caller caller) {
      ASSIGN_OR_RETURN(const Source blob, desk_.OpenBlob(caller, *request));
      return SendChunks(blob, request->hash(), request->bookmark(), *writer,
                        [&] { return gate_.Recheck(context); });
    });
  }

  grpc::Status AnswerQuestion(ServerContext* context, const v1::UserAnswer* answer,
                              v1::JobStatus* status) override {
    return gate_.Answer(context, status,
                        [&](Caller caller) { return desk_.Answer(caller, *answer); });
  }

 private:
  // All that there is, and moves the bookmark past it.
  absl::Status SendActivity(ServerContext* context, Caller caller, const std::string& job,
                            v1::Bookmark& from, ServerWriter<v1::JobUpdate>& writer) {
    for (v1::JobUpdate update;;) {
      ASSIGN_OR_RETURN(*update.mutable_activity(), desk_.ReadActivity(caller, job, from));
      if (update.activity().activities().empty()) return absl::OkStatus();
      writer.Write(update);
      from = update.activity().next();
      RETURN_IF_ERROR(gate_.Recheck(context));
    }
  }

  JobDesk& desk_;
  Gate gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSearchService(Coordinator& coordinator) {
  return std::make_unique<SearchService>(coordinator);
}

}  // namespace accrete
