#ifndef ACCRETE_SERVER_COORDINATOR_TASK_LIST_H_
#define ACCRETE_SERVER_COORDINATOR_TASK_LIST_H_

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "accrete/v1/store.pb.h"

namespace accrete {

// The tasks of one phase of a job, in the order in which to start them. It knows which have
// changed.
class TaskList {
 public:
  TaskList() = default;
  explicit TaskList(std::vector<v1::TaskRecord> tasks) : tasks_(std::move(tasks)) {
    for (size_t place = 0; place < tasks_.size(); ++place) Move(place, tasks_[place].state());
  }

  const v1::TaskRecord& operator[](size_t place) const { return tasks_[place]; }
  const std::set<size_t>& queued() const { return queued_; }
  const std::set<size_t>& leased() const { return leased_; }
  size_t unfinished() const { return queued_.size() + leased_.size(); }

  // For anything but its state.
  v1::TaskRecord& Edit(size_t place) {
    changed_.insert(place);
    return tasks_[place];
  }

  v1::TaskRecord& Move(size_t place, v1::TaskRecord::State state) {
    v1::TaskRecord& task = Edit(place);
    task.set_state(state);
    queued_.erase(place);
    leased_.erase(place);
    if (state == v1::TaskRecord::QUEUED) queued_.insert(place);
    if (state == v1::TaskRecord::LEASED) leased_.insert(place);
    if (state != v1::TaskRecord::LEASED) task.clear_lease();
    if (state == v1::TaskRecord::DONE || state == v1::TaskRecord::DROPPED) task.clear_checkpoint();
    return task;
  }

  // Of the unfinished ones.
  template <typename Predicate>
  void DropIf(Predicate is_unwanted) {
    for (size_t place = 0; place < tasks_.size(); ++place) {
      if ((queued_.contains(place) || leased_.contains(place)) && is_unwanted(tasks_[place]))
        Move(place, v1::TaskRecord::DROPPED);
    }
  }

  std::map<size_t, v1::TaskRecord> TakeChanges() {
    std::map<size_t, v1::TaskRecord> changes;
    for (const size_t place : std::exchange(changed_, {})) changes[place] = tasks_[place];
    return changes;
  }

 private:
  std::vector<v1::TaskRecord> tasks_;
  std::set<size_t> queued_;
  std::set<size_t> leased_;
  std::set<size_t> changed_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_TASK_LIST_H_
