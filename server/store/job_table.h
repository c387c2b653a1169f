#ifndef ACCRETE_SERVER_STORE_JOB_TABLE_H_
#define ACCRETE_SERVER_STORE_JOB_TABLE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "accrete/v1/store.pb.h"
#include "accrete/v1/table.pb.h"
#include "server/store/store.h"

namespace accrete {

// All the rows of a job, or those that have changed.
struct JobRows {
  v1::JobRecord job;
  std::optional<v1::DatasetHeader> header;  // A new job has one.
  std::optional<v1::SearchRecord> search;
  std::vector<size_t> removed_tasks;       // These go first.
  std::map<size_t, v1::TaskRecord> tasks;  // By place in the job's list.
  std::vector<v1::IterationReport> reports;
};

// The jobs in a store. Thread-safe. NotFound: there is no job of that id.
class JobTable {
 public:
  // `store` outlives the table.
  explicit JobTable(Store& store) : store_(store) {}

  // One transaction. A new job takes over its owner's upload of the data set.
  absl::Status Write(const JobRows& changes, Store::Urgency urgency);
  absl::Status Delete(const std::string& id);

  absl::StatusOr<JobRows> Read(const std::string& id);
  absl::StatusOr<v1::JobRecord> ReadRecord(const std::string& id);
  absl::StatusOr<std::optional<v1::JobRecord>> FindRequest(const std::string& owner,
                                                           const std::string& request);
  // A few, from iteration `first` on.
  absl::StatusOr<std::vector<v1::IterationReport>> ReadReports(const std::string& id, size_t first);

  struct Query {
    std::optional<std::string> owner;
    bool unfinished_only = false;
    int64_t before = INT64_MAX;
    int64_t count = INT32_MAX;
  };
  struct Page {
    std::vector<v1::JobStatus> jobs;  // Newest first.
    std::optional<int64_t> next;      // The `before` of the next page, if there is one.
  };
  absl::StatusOr<Page> List(const Query& query);

 private:
  Store& store_;
};

absl::Status NoSuchJob(const std::string& id);

}  // namespace accrete

#endif  // ACCRETE_SERVER_STORE_JOB_TABLE_H_
