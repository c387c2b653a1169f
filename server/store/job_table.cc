#include "server/store/job_table.h"

#include <set>
#include <utility>

#include "base/status.h"
#include "base/text.h"

namespace accrete {
namespace {

using Hashes = std::set<std::string>;
using Row = Database::Row;

constexpr int64_t kSearchPlace = -1;
constexpr int64_t kReportsPerRead = 16;

void AddBlobs(const v1::TrainResult& result, Hashes& hashes) {
  hashes.insert({result.model(), result.logits(), result.earlier_model()});
}

// What a later task or model may need.
Hashes BlobsOf(const v1::SearchRecord& search) {
  Hashes hashes = {search.dataset()};
  for (const v1::SearchRecord::Subnetwork& subnetwork : search.pool()) {
    for (const v1::TaskResult& fold : subnetwork.folds()) AddBlobs(fold.train(), hashes);
    AddBlobs(subnetwork.refit(), hashes);
    hashes.insert(subnetwork.elders().models().begin(), subnetwork.elders().models().end());
  }
  return hashes;
}

Hashes BlobsOf(const v1::TaskRecord& task) {
  Hashes hashes(task.lease().written().begin(), task.lease().written().end());
  hashes.insert({task.checkpoint(), task.lease().checkpoint()});
  AddBlobs(task.result().train(), hashes);
  return hashes;
}

absl::StatusOr<int64_t> NumberOf(Database& database, const std::string& id) {
  ASSIGN_OR_RETURN(const int64_t number,
                   database.Integer("SELECT number FROM jobs WHERE id = ?", {id}));
  if (number == 0) return NoSuchJob(id);
  return number;
}

// Writes the changes of one job, within a transaction.
class Writer {
 public:
  Writer(Database& database, Hashes& released) : database_(database), released_(released) {}

  absl::Status Write(const JobRows& rows) {
    RETURN_IF_ERROR(rows.header ? Insert(rows) : Update(rows.job));
    if (rows.search) {
      RETURN_IF_ERROR(database_.Run("REPLACE INTO searches VALUES (?, ?)", {job_, &*rows.search}));
      RETURN_IF_ERROR(SetUses(kSearchPlace, BlobsOf(*rows.search)));
    }
    for (const size_t place : rows.removed_tasks) {
      const auto number = static_cast<int64_t>(place);
      RETURN_IF_ERROR(
          database_.Run("DELETE FROM tasks WHERE job = ? AND place = ?", {job_, number}));
      RETURN_IF_ERROR(SetUses(number, {}));
    }
    for (const auto& [place, task] : rows.tasks) {
      const auto number = static_cast<int64_t>(place);
      RETURN_IF_ERROR(database_.Run("REPLACE INTO tasks VALUES (?, ?, ?)", {job_, number, &task}));
      RETURN_IF_ERROR(SetUses(number, BlobsOf(task)));
    }
    for (const v1::IterationReport& report : rows.reports) {
      RETURN_IF_ERROR(database_.Run("INSERT INTO reports VALUES (?, ?, ?)",
                                    {job_, int64_t{report.iteration()}, &report}));
    }
    return absl::OkStatus();
  }

  absl::Status Delete(const std::string& id) {
    ASSIGN_OR_RETURN(job_, NumberOf(database_, id));
    ASSIGN_OR_RETURN(const std::vector<std::string> hashes,
                     database_.Texts("DELETE FROM uses WHERE job = ? RETURNING hash", {job_}));
    released_.insert(hashes.begin(), hashes.end());
    return database_.Run("DELETE FROM jobs WHERE number = ?", {job_});
  }

 private:
  static int64_t HasEnded(const v1::JobRecord& record) {
    return record.status().reason().empty() ? 0 : 1;
  }

  absl::Status Insert(const JobRows& rows) {
    const v1::JobStatus& status = rows.job.status();
    const std::string& dataset = rows.search->dataset();
    ASSIGN_OR_RETURN(
        job_, database_.Integer("INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, ?) RETURNING number",
                                {status.id(), status.owner(), status.request_id(),
                                 HasEnded(rows.job), &rows.job}));
    RETURN_IF_ERROR(
        database_.Run("INSERT INTO headers VALUES (?, ?, ?)", {job_, dataset, &*rows.header}));
    return database_.Run("DELETE FROM uploads WHERE hash = ? AND owner = ?",
                         {dataset, status.owner()});
  }

  absl::Status Update(const v1::JobRecord& record) {
    ASSIGN_OR_RETURN(job_, NumberOf(database_, record.status().id()));
    return database_.Run("UPDATE jobs SET ended = ?, record = ? WHERE number = ?",
                         {HasEnded(record), &record, job_});
  }

  absl::Status SetUses(int64_t place, Hashes hashes) {
    hashes.erase("");
    ASSIGN_OR_RETURN(
        const std::vector<std::string> before,
        database_.Texts("SELECT hash FROM uses WHERE job = ? AND place = ?", {job_, place}));
    for (const std::string& hash : before) {
      if (hashes.erase(hash) > 0) continue;
      released_.insert(hash);
      RETURN_IF_ERROR(database_.Run("DELETE FROM uses WHERE job = ? AND place = ? AND hash = ?",
                                    {job_, place, hash}));
    }
    for (const std::string& hash : hashes)
      RETURN_IF_ERROR(database_.Run("INSERT INTO uses VALUES (?, ?, ?)", {job_, place, hash}));
    return absl::OkStatus();
  }

  Database& database_;
  Hashes& released_;
  int64_t job_ = 0;
};

absl::StatusOr<JobRows> ReadRows(Database& database, const std::string& id) {
  ASSIGN_OR_RETURN(const int64_t job, NumberOf(database, id));
  JobRows rows;
  const auto read_parts = [&](const Row& row) {
    RETURN_IF_ERROR(row.Parse(0, rows.job));
    RETURN_IF_ERROR(row.Parse(1, rows.header.emplace()));
    return row.Parse(2, rows.search.emplace());
  };
  RETURN_IF_ERROR(database.Run(
      "SELECT jobs.record, headers.record, searches.record FROM jobs, headers, searches "
      "WHERE number = ? AND headers.job = number AND searches.job = number",
      {job}, read_parts));
  if (!rows.header || rows.header->heads().empty()) {
    return absl::DataLossError(
        "the store lacks a part of the job; restore the state folder from a backup");
  }
  RETURN_IF_ERROR(
      database.Run("SELECT place, record FROM tasks WHERE job = ?", {job},
                   [&](const Row& row) { return row.Parse(1, rows.tasks[row.Integer(0)]); }));
  RETURN_IF_ERROR(
      database.Run("SELECT record FROM reports WHERE job = ? ORDER BY iteration", {job},
                   [&](const Row& row) { return row.Parse(0, rows.reports.emplace_back()); }));
  return rows;
}

// Each form has an index of its own, so that a page costs the same however many jobs there are.
absl::string_view ListingSql(const JobTable::Query& query) {
  if (query.unfinished_only) {
    return "SELECT number, record FROM jobs INDEXED BY unfinished_jobs WHERE NOT ended AND "
           "number < ?1 AND ?2 IN (owner, '') ORDER BY number DESC LIMIT ?3";
  }
  return query.owner ? "SELECT number, record FROM jobs WHERE number < ?1 AND owner = ?2 "
                       "ORDER BY number DESC LIMIT ?3"
                     : "SELECT number, record FROM jobs WHERE number < ?1 "
                       "ORDER BY number DESC LIMIT ?3";
}

}  // namespace

absl::Status JobTable::Write(const JobRows& changes, Store::Urgency urgency) {
  return store_.Write([&](Database& database,
                          Hashes& released) { return Writer(database, released).Write(changes); },
                      urgency);
}

absl::Status JobTable::Delete(const std::string& id) {
  return store_.Write(
      [&](Database& database, Hashes& released) { return Writer(database, released).Delete(id); },
      Store::Urgency::kUrgent);
}

absl::StatusOr<JobRows> JobTable::Read(const std::string& id) {
  return store_.Read([&](Database& database) { return ReadRows(database, id); });
}

absl::StatusOr<v1::JobRecord> JobTable::ReadRecord(const std::string& id) {
  v1::JobRecord record;
  RETURN_IF_ERROR(store_.Read([&](Database& database) {
    return database.Run("SELECT record FROM jobs WHERE id = ?", {id},
                        [&](const Row& row) { return row.Parse(0, record); });
  }));
  if (!record.has_status()) return NoSuchJob(id);
  return record;
}

absl::StatusOr<std::optional<v1::JobRecord>> JobTable::FindRequest(const std::string& owner,
                                                                   const std::string& request) {
  std::optional<v1::JobRecord> record;
  RETURN_IF_ERROR(store_.Read([&](Database& database) {
    return database.Run("SELECT record FROM jobs WHERE owner = ? AND request = ?", {owner, request},
                        [&](const Row& row) { return row.Parse(0, record.emplace()); });
  }));
  return record;
}

absl::StatusOr<std::vector<v1::IterationReport>> JobTable::ReadReports(const std::string& id,
                                                                       size_t first) {
  std::vector<v1::IterationReport> reports;
  RETURN_IF_ERROR(store_.Read([&](Database& database) {
    return database.Run(
        "SELECT reports.record FROM jobs, reports WHERE id = ? AND job = number AND iteration >= ? "
        "ORDER BY iteration LIMIT ?",
        {id, static_cast<int64_t>(first), kReportsPerRead},
        [&](const Row& row) { return row.Parse(0, reports.emplace_back()); });
  }));
  return reports;
}

absl::StatusOr<JobTable::Page> JobTable::List(const Query& query) {
  Page page;
  int64_t last = 0;
  const auto read = [&](const Row& row) {
    if (std::ssize(page.jobs) == query.count) {
      page.next = last;
      return absl::OkStatus();
    }
    last = row.Integer(0);
    v1::JobRecord record;
    RETURN_IF_ERROR(row.Parse(1, record));
    page.jobs.push_back(std::move(*record.mutable_status()));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(store_.Read([&](Database& database) {
    return database.Run(ListingSql(query),
                        {query.before, query.owner.value_or(""), query.count + 1}, read);
  }));
  return page;
}

absl::Status NoSuchJob(const std::string& id) {
  return absl::NotFoundError(
      absl::StrCat("there is no job ", Quote(id), "; `accrete status` lists yours"));
}

}  // namespace accrete
