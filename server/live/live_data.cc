#include "server/live/live_data.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "ensemble/model/model_file.h"
#include "ensemble/report/growth.h"
#include "ensemble/report/page.h"

namespace accrete {
namespace {

using Json = nlohmann::json;

constexpr int kNewestJobs = 100;
constexpr size_t kIterationsPerAnswer = 256;

Json JobJson(const v1::JobStatus& job) {
  return {{"id", job.id()},
          {"state", absl::AsciiStrToLower(v1::JobStatus::State_Name(job.state()))},
          {"label", job.label()},
          {"owner", job.owner()},
          {"reason", job.reason()},
          {"waiting", job.waiting()},
          {"headline", HeadlineJson(job.evaluation())},
          {"iterations", job.iterations()},
          {"iteration_limit", job.has_iteration_limit() ? Json(job.iteration_limit()) : Json()},
          {"seconds", job.seconds()},
          {"time_limit", job.has_time_limit() ? Json(job.time_limit()) : Json()},
          {"progress", job.progress()},
          {"running_tasks", job.running_tasks()},
          {"queued_tasks", job.queued_tasks()}};
}

Json WorkerJson(const v1::WorkerStatus& status) {
  return {{"id", status.worker().id()},
          {"host", status.worker().host()},
          {"slots", status.worker().slots()},
          {"running_tasks", status.running_tasks()},
          {"memory_bytes", status.worker().memory_bytes()}};
}

// A long job must not drop out of sight behind many short ones.
absl::StatusOr<v1::ListJobsResponse> ListJobs(JobDesk& desk, const v1::TokenInfo& caller) {
  v1::ListJobsRequest request;
  request.set_page_size(kNewestJobs);
  ASSIGN_OR_RETURN(v1::ListJobsResponse listed, desk.ListJobs(caller, request));
  if (listed.next_page_token().empty()) return listed;
  request.set_page_token(listed.next_page_token());
  request.set_unfinished_only(true);
  ASSIGN_OR_RETURN(const v1::ListJobsResponse older, desk.ListJobs(caller, request));
  listed.mutable_jobs()->MergeFrom(older.jobs());
  return listed;
}

}  // namespace

absl::StatusOr<std::string> ReadOverview(JobDesk& desk, const v1::TokenInfo& caller) {
  ASSIGN_OR_RETURN(const v1::ListJobsResponse listed, ListJobs(desk, caller));
  const v1::ListWorkersResponse fleet = desk.ListWorkers();
  Json overview = {
      {"user", caller.user()},    {"is_admin", caller.role() == v1::TokenInfo::ADMIN},
      {"jobs", Json::array()},    {"has_older_jobs", !listed.next_page_token().empty()},
      {"workers", Json::array()}, {"parameter_servers", fleet.servers_size()}};
  for (const v1::JobStatus& job : listed.jobs()) overview["jobs"].push_back(JobJson(job));
  for (const v1::WorkerStatus& worker : fleet.workers())
    overview["workers"].push_back(WorkerJson(worker));
  return WriteJson(overview);
}

absl::StatusOr<std::string> ReadJob(JobDesk& desk, const v1::TokenInfo& caller,
                                    const std::string& id, size_t first) {
  Json iterations = Json::array();
  Json ensemble;
  JobDesk::News news;
  do {
    ASSIGN_OR_RETURN(news, desk.ReadNews(caller, id, first + iterations.size(), /*wait=*/0));
    for (const v1::IterationReport& report : news.reports) {
      iterations.push_back(IterationJson(report));
      if (const v1::CandidateReport* winner = Winner(report)) ensemble = EnsembleJson(*winner);
    }
  } while (!news.reports.empty() && iterations.size() < kIterationsPerAnswer);
  return WriteJson({{"job", JobJson(news.status)},
                    {"iterations", std::move(iterations)},
                    {"ensemble", std::move(ensemble)}});
}

}  // namespace accrete
