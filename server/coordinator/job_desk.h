#ifndef ACCRETE_SERVER_COORDINATOR_JOB_DESK_H_
#define ACCRETE_SERVER_COORDINATOR_JOB_DESK_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "accrete/v1/services.pb.h"
#include "server/coordinator/activity_log.h"
#include "server/coordinator/ledger.h"
#include "server/coordinator/upload.h"
#include "server/store/datasets.h"

namespace accrete {

// Answers users' calls: those of the SearchService in services.proto, which lists their errors.
// A `caller` has been authenticated. Thread-safe.
class JobDesk {
 public:
  // All five outlive the desk.
  JobDesk(Store& store, Datasets& datasets, Ledger& ledger, ActivityLog& activity,
          const CoordinatorOptions& options)
      : store_(store),
        datasets_(datasets),
        ledger_(ledger),
        activity_(activity),
        options_(options) {}

  // Null as for Upload::Begin.
  absl::StatusOr<std::unique_ptr<Upload>> BeginUpload(const v1::TokenInfo& caller,
                                                      const v1::UploadRequest::Start& start);
  absl::StatusOr<v1::JobStatus> Submit(const v1::TokenInfo& caller,
                                       const v1::SubmitJobRequest& request);

  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::TokenInfo& caller,
                                                const v1::ListJobsRequest& request);
  v1::ListWorkersResponse ListWorkers();
  absl::StatusOr<v1::JobStatus> Get(const v1::TokenInfo& caller, const std::string& id);

  struct News {
    v1::JobStatus status;
    std::vector<v1::IterationReport> reports;
  };
  // The status, and a few reports from iteration `first` on. Waits up to `wait` seconds for there
  // to be such a report or for the job to end.
  absl::StatusOr<News> ReadNews(const v1::TokenInfo& caller, const std::string& id, size_t first,
                                double wait);
  absl::StatusOr<v1::ActivityPage> ReadActivity(const v1::TokenInfo& caller, const std::string& id,
                                                const v1::Bookmark& from);

  absl::StatusOr<v1::JobStatus> Cancel(const v1::TokenInfo& caller, const std::string& id);
  absl::StatusOr<v1::JobStatus> Resume(const v1::TokenInfo& caller,
                                       const v1::ResumeJobRequest& request);
  absl::Status Delete(const v1::TokenInfo& caller, const std::string& id);

  struct Model {
    Source file;  // It stays readable whatever becomes of the job.
    std::string version;
  };
  absl::StatusOr<Model> OpenModel(const v1::TokenInfo& caller, const std::string& id);

  absl::StatusOr<v1::Task> PlanReview(const v1::TokenInfo& caller, const std::string& id);
  absl::StatusOr<Source> OpenBlob(const v1::TokenInfo& caller,
                                  const v1::DownloadBlobRequest& request);

  // For user code.
  absl::StatusOr<v1::Entries> ListEntries(const v1::TokenInfo& caller, const std::string& id);
  absl::StatusOr<v1::JobStatus> Answer(const v1::TokenInfo& caller, const v1::UserAnswer& answer);

 private:
  absl::StatusOr<std::vector<v1::Builder>> CheckBuilders(const v1::TokenInfo& caller,
                                                         const v1::UserAnswer& answer);

  // These need the ledger's lock.
  absl::StatusOr<Ledger::JobPointer> FindAsking(const v1::TokenInfo& caller, const std::string& id,
                                                v1::JobStatus::Question question,
                                                std::optional<int> iteration = {});
  absl::StatusOr<Ledger::JobPointer> OpenWithModel(const v1::TokenInfo& caller,
                                                   const std::string& id);
  // Of the blobs that the job's owner has a use for at present.
  absl::StatusOr<std::vector<std::string>> ListOfferedHashes(const v1::TokenInfo& caller,
                                                             const std::string& id);
  absl::StatusOr<v1::JobRecord> ReadOwnJob(const v1::TokenInfo& caller, const std::string& id);
  absl::Status CheckRoomForJob(const std::string& owner) const;

  Store& store_;
  Datasets& datasets_;
  Ledger& ledger_;
  ActivityLog& activity_;
  const CoordinatorOptions& options_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_JOB_DESK_H_
