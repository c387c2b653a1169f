#include "server/coordinator/job_desk.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/search/selection.h"
#include "proto/spec/resolve.h"
#include "server/coordinator/admission.h"

namespace accrete {
namespace {

constexpr size_t kLongestRequestId = 128;
constexpr int kUsualPage = 100;
constexpr int kLongestPage = 1000;

bool IsAdmin(const v1::TokenInfo& caller) { return caller.role() == v1::TokenInfo::ADMIN; }

absl::Status CheckRequestId(const std::string& id) {
  if (id.size() <= kLongestRequestId) return absl::OkStatus();
  return BadInput("a request id has at most ", kLongestRequestId, " bytes");
}

absl::StatusOr<v1::JobSpec> CheckSubmission(const v1::SubmitJobRequest& request) {
  RETURN_IF_ERROR(CheckSize(request.spec()));
  if (!std::isfinite(request.seconds_spent()) || request.seconds_spent() < 0)
    return BadInput("seconds_spent must be a number from 0 up");
  RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  return ResolveSpec(request.spec());
}

absl::Status HasNotEnded(const std::string& id) {
  return absl::FailedPreconditionError(
      absl::StrCat("job ", id, " has not ended; wait for it, or end it with `accrete cancel`"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Upload>> JobDesk::BeginUpload(
    const v1::TokenInfo& caller, const v1::UploadRequest::Start& start) {
  if (start.size() > options_.max_upload_bytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the table takes ", start.size(), " bytes, and this coordinator's limit is ",
        options_.max_upload_bytes, "; use fewer rows or columns, or raise its --max-upload"));
  }
  ASSIGN_OR_RETURN(const bool has, datasets_.Has(caller.user(), start.hash()));
  if (has && store_.blobs().IsIntact(start.hash())) return std::make_unique<Upload>(start.size());
  ASSIGN_OR_RETURN(const size_t others, datasets_.CountOtherUploads(caller.user(), start.hash()));
  if (others >= options_.max_jobs) {
    return absl::ResourceExhaustedError(
        absl::StrCat("you have ", Count(others, "upload"),
                     " that no job has taken up, which is the limit; they expire within an hour"));
  }
  const auto grant = [this, owner = caller.user(), start](const absl::Status& written) {
    return written.ok() ? datasets_.Grant(owner, start.hash()) : written;
  };
  return Upload::Begin(store_, start, {caller.user(), /*resumable=*/true, grant});
}

absl::StatusOr<v1::JobStatus> JobDesk::Submit(const v1::TokenInfo& caller,
                                              const v1::SubmitJobRequest& request) {
  ASSIGN_OR_RETURN(v1::JobSpec spec, CheckSubmission(request));
  v1::JobRecord record;
  record.set_fingerprint(Hash(request.dataset() + Fingerprint(spec)));
  v1::JobStatus& status = *record.mutable_status();
  status.set_owner(caller.user());
  status.set_seconds(request.seconds_spent());

  // A large spec takes long to check, so that is done without the lock. A repeat needs no header.
  const BlobFolder::Hold hold = store_.blobs().Keep(request.dataset());
  absl::StatusOr<v1::DatasetHeader> header = datasets_.ReadHeader(caller.user(), request.dataset());
  const absl::Status feasible = header.ok() ? CheckAdmissible(spec, *header) : header.status();

  const Ledger::Lock lock = ledger_.TakeLock();
  status.set_id(options_.new_id(8));
  status.set_request_id(request.request_id().empty() ? status.id() : request.request_id());
  ASSIGN_OR_RETURN(const std::optional<v1::JobRecord> earlier,
                   ledger_.table().FindRequest(caller.user(), status.request_id()));
  if (earlier && earlier->fingerprint() != record.fingerprint()) {
    return BadInput("the request id belongs to job ", earlier->status().id(),
                    ", which has another table or spec; choose a new one");
  }
  if (earlier) return ledger_.Refresh(earlier->status());

  RETURN_IF_ERROR(CheckRoomForJob(caller.user()));
  RETURN_IF_ERROR(feasible);
  const auto job =
      std::make_shared<Job>(Job::Start(record, std::move(spec), *std::move(header),
                                       request.dataset(), ledger_.Now(caller.user()).slots));
  RETURN_IF_ERROR(ledger_.Commit(job));
  Log("job_submitted",
      {{"job", job->id()}, {"user", caller.user()}, {"rows", job->search().shape().rows()}});
  return ledger_.Refresh(status);
}

absl::StatusOr<v1::ListJobsResponse> JobDesk::ListJobs(const v1::TokenInfo& caller,
                                                       const v1::ListJobsRequest& request) {
  JobTable::Query query{
      .unfinished_only = request.unfinished_only(),
      .count = request.page_size() > 0 ? std::min(request.page_size(), kLongestPage) : kUsualPage};
  if (!IsAdmin(caller)) query.owner = caller.user();
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &query.before))
    return BadInput("the page token is not one that ListJobs gave");

  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(JobTable::Page page, ledger_.table().List(query));
  v1::ListJobsResponse response;
  for (v1::JobStatus& job : page.jobs) *response.add_jobs() = ledger_.Refresh(std::move(job));
  if (page.next) response.set_next_page_token(absl::StrCat(*page.next));
  return response;
}

v1::ListWorkersResponse JobDesk::ListWorkers() {
  const Ledger::Lock lock = ledger_.TakeLock();
  Loads loads = ledger_.SumLoads();
  v1::ListWorkersResponse response;
  for (const auto& [id, member] : ledger_.fleet().workers()) {
    v1::WorkerStatus& worker = *response.add_workers();
    *worker.mutable_worker() = member.info;
    worker.set_running_tasks(loads[id].leases);
  }
  for (const auto& [id, nets] : ledger_.CountNetsByServer()) {
    v1::ServerStatus& server = *response.add_servers();
    server.set_id(id);
    server.set_address(ledger_.fleet().servers().at(id).address);
    server.set_nets(nets);
  }
  return response;
}

absl::StatusOr<v1::JobStatus> JobDesk::Get(const v1::TokenInfo& caller, const std::string& id) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const v1::JobRecord record, ReadOwnJob(caller, id));
  return ledger_.Refresh(record.status());
}

absl::StatusOr<JobDesk::News> JobDesk::ReadNews(const v1::TokenInfo& caller, const std::string& id,
                                                size_t first, double wait) {
  Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(v1::JobRecord record, ReadOwnJob(caller, id));
  if (record.status().reason().empty() &&
      std::cmp_less_equal(record.status().iterations(), first)) {
    const Ledger::JobPointer job = ledger_.FindUnfinished(id);
    const v1::JobStatus::Question asked = record.status().question();
    ledger_.reported().wait_for(lock, Seconds(wait), [&] {
      return job != nullptr &&
             (job->ended() || job->search().reports().size() > first || job->question() != asked);
    });
    ASSIGN_OR_RETURN(record, ReadOwnJob(caller, id));
  }
  News news{ledger_.Refresh(record.status())};
  lock.unlock();
  ASSIGN_OR_RETURN(news.reports, ledger_.table().ReadReports(id, first));
  for (v1::IterationReport& report : news.reports) {
    for (v1::CandidateReport& candidate : *report.mutable_candidates()) DropWeights(candidate);
  }
  return news;
}

absl::StatusOr<v1::ActivityPage> JobDesk::ReadActivity(const v1::TokenInfo& caller,
                                                       const std::string& id,
                                                       const v1::Bookmark& from) {
  Ledger::Lock lock = ledger_.TakeLock();
  RETURN_IF_ERROR(ReadOwnJob(caller, id).status());
  lock.unlock();
  return activity_.Read(id, from);
}

absl::StatusOr<v1::JobStatus> JobDesk::Cancel(const v1::TokenInfo& caller, const std::string& id) {
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const v1::JobRecord record, ReadOwnJob(caller, id));
  if (!record.status().reason().empty()) return record.status();
  ASSIGN_OR_RETURN(const Ledger::JobPointer job, ledger_.Open(id));
  job->End(v1::JobStatus::CANCELLED, "it was cancelled", options_.clock());
  RETURN_IF_ERROR(ledger_.Commit(job, Store::Urgency::kUrgent));
  return job->Status(options_.clock());
}

absl::StatusOr<v1::JobStatus> JobDesk::Resume(const v1::TokenInfo& caller,
                                              const v1::ResumeJobRequest& request) {
  RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  const Ledger::Lock lock = ledger_.TakeLock();
  ASSIGN_OR_RETURN(const v1::JobRecord record, ReadOwnJob(caller, request.id()));
  if (std::ranges::count(record.resume_requests(), request.request_id()) > 0)
    return ledger_.Refresh(record.status());
  if (record.status().reason().empty()) return HasNotEnded(request.id());
  RETURN_IF_ERROR(CheckRoomForJob(record.status().owner()));
  ASSIGN_OR_RETURN(const Ledger::JobPointer job, ledger_.Open(request.id()));
  RETURN_IF_ERROR(job->Resume(request, ledger_.Now(job->owner())));
  RETURN_IF_ERROR(ledger_.Commit(job));
  Log("job_resumed", {{"job", job->id()}, {"user", caller.user()}});
  return ledger_.Refresh(record.status());
}

absl::Status JobDesk::Delete(const v1::TokenInfo& caller, const std::string& id) {
  {
    const Ledger::Lock lock = ledger_.TakeLock();
    RETURN_IF_ERROR(ReadOwnJob(caller, id).status());
    // One that is unfinished but cannot be read has no other way out.
    if (ledger_.FindUnfinished(id) != nullptr) return HasNotEnded(id);
    RETURN_IF_ERROR(ledger_.table().Delete(id));
    ledger_.Forget(id);
    activity_.Forget(id);
  }
  Log("job_deleted", {{"job", id}, {"user", caller.user()}});
  store_.Collect();
  return absl::OkStatus();
}

absl::StatusOr<v1::JobRecord> JobDesk::ReadOwnJob(const v1::TokenInfo& caller,
                                                  const std::string& id) {
  ASSIGN_OR_RETURN(v1::JobRecord record, ledger_.table().ReadRecord(id));
  if (!IsAdmin(caller) && record.status().owner() != caller.user()) return NoSuchJob(id);
  return record;
}

absl::Status JobDesk::CheckRoomForJob(const std::string& owner) const {
  if (ledger_.CountUnfinished(owner) < options_.max_jobs) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(owner, " has ", Count(options_.max_jobs, "unfinished job"),
                   ", which is this coordinator's --max-jobs; wait for one to end, or cancel one"));
}

}  // namespace accrete
