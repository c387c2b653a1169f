#ifndef ACCRETE_SERVER_COORDINATOR_TASK_LIST_H_
#define ACCRETE_SERVER_COORDINATOR_TASK_LIST_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "accrete/v1/store.pb.h"
#include "server/store/job_table.h"

namespace accrete {

// What some leases take of their worker.
struct WorkerLoad {
  int leases = 0;
  uint64_t bytes = 0;
};

// The rows of a job's present tasks. Each keeps its place while it is listed. The list knows which
// have changed.
class TaskList {
 public:
  TaskList() = default;
  // As they are stored.
  explicit TaskList(std::map<size_t, v1::TaskRecord> rows);

  const v1::TaskRecord& operator[](size_t place) const { return rows_.at(place); }
  // In the order in which to start them. Whatever holds up work that is under way comes first.
  const std::vector<size_t>& queued() const { return queued_; }
  const std::set<size_t>& leased() const { return leased_; }
  // By the ids of the workers that hold any.
  const absl::flat_hash_map<std::string, WorkerLoad>& loads() const { return loads_; }
  size_t CountUnfinished() const { return queued_.size() + leased_.size(); }

  // The places of the unfinished rows that match.
  template <typename Predicate>
  std::vector<size_t> Select(Predicate matches) const {
    std::vector<size_t> places;
    for (const auto& [place, row] : rows_) {
      if (IsUnfinished(row) && matches(row)) places.push_back(place);
    }
    return places;
  }
  // The other unfinished rows of the same task.
  std::vector<size_t> CopiesOf(size_t place) const;

  // Queues it.
  void Add(v1::TaskRecord row);
  // For anything but its state. A queued row keeps its turn.
  v1::TaskRecord& Edit(size_t place);
  // Takes a queued row.
  void Lease(size_t place, v1::TaskRecord::Lease lease);
  // To any state but that.
  v1::TaskRecord& Move(size_t place, v1::TaskRecord::State state);
  void Drop(const std::vector<size_t>& places);
  // Of the unfinished ones.
  template <typename Predicate>
  void DropIf(Predicate is_unwanted) {
    Drop(Select(is_unwanted));
  }
  void RemoveFinished();

  void TakeChanges(JobRows& changes);

 private:
  static bool IsUnfinished(const v1::TaskRecord& row) {
    return row.state() == v1::TaskRecord::QUEUED || row.state() == v1::TaskRecord::LEASED;
  }
  void Index(size_t place);
  void Unindex(size_t place);

  std::map<size_t, v1::TaskRecord> rows_;
  std::vector<size_t> queued_;
  std::set<size_t> leased_;
  absl::flat_hash_map<std::string, WorkerLoad> loads_;
  std::set<size_t> changed_;  // Or removed.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_TASK_LIST_H_
