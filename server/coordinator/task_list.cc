#include "server/coordinator/task_list.h"

#include <algorithm>
#include <utility>

namespace accrete {

TaskList::TaskList(std::map<size_t, v1::TaskRecord> rows) : rows_(std::move(rows)) {
  for (const auto& [place, row] : rows_) Index(place);
}

std::vector<size_t> TaskList::CopiesOf(size_t place) const {
  const v1::TaskRecord& own = rows_.at(place);
  if (own.restarts() == 0 && own.group().replicas() <= 1) return {};
  return Select([&](const v1::TaskRecord& other) {
    return &other != &own && other.task().id() == own.task().id();
  });
}

void TaskList::Add(v1::TaskRecord row) {
  const size_t place = rows_.empty() ? 0 : rows_.rbegin()->first + 1;
  row.set_state(v1::TaskRecord::QUEUED);
  row.clear_lease();
  rows_[place] = std::move(row);
  changed_.insert(place);
  Index(place);
}

v1::TaskRecord& TaskList::Edit(size_t place) {
  changed_.insert(place);
  return rows_.at(place);
}

void TaskList::Lease(size_t place, v1::TaskRecord::Lease lease) {
  Unindex(place);
  v1::TaskRecord& row = Edit(place);
  row.set_state(v1::TaskRecord::LEASED);
  *row.mutable_lease() = std::move(lease);
  Index(place);
}

v1::TaskRecord& TaskList::Move(size_t place, v1::TaskRecord::State state) {
  Unindex(place);
  v1::TaskRecord& row = Edit(place);
  row.set_state(state);
  row.clear_lease();
  Index(place);
  if (!IsUnfinished(row)) row.clear_checkpoint();
  return row;
}

void TaskList::Drop(const std::vector<size_t>& places) {
  for (const size_t place : places) Move(place, v1::TaskRecord::DROPPED);
}

void TaskList::RemoveFinished() {
  for (const auto& [place, row] : rows_) {
    if (!IsUnfinished(row)) changed_.insert(place);
  }
  std::erase_if(rows_, [](const auto& entry) { return !IsUnfinished(entry.second); });
}

void TaskList::TakeChanges(JobRows& changes) {
  for (const size_t place : std::exchange(changed_, {})) {
    if (const auto found = rows_.find(place); found != rows_.end()) {
      changes.tasks.insert(*found);
    } else {
      changes.removed_tasks.push_back(place);
    }
  }
}

void TaskList::Index(size_t place) {
  const auto rank = [this](size_t one) {
    return std::pair(!rows_.at(one).task().has_mix() && !rows_.at(one).is_copy(), one);
  };
  const v1::TaskRecord& row = rows_.at(place);
  if (row.state() == v1::TaskRecord::QUEUED)
    queued_.insert(std::ranges::lower_bound(queued_, rank(place), {}, rank), place);
  if (row.state() != v1::TaskRecord::LEASED) return;
  leased_.insert(place);
  WorkerLoad& load = loads_[row.lease().worker()];
  load = {load.leases + 1, load.bytes + row.memory_bytes()};
}

void TaskList::Unindex(size_t place) {
  const v1::TaskRecord& row = rows_.at(place);
  if (row.state() == v1::TaskRecord::QUEUED) queued_.erase(std::ranges::find(queued_, place));
  if (row.state() != v1::TaskRecord::LEASED) return;
  leased_.erase(place);
  WorkerLoad& load = loads_[row.lease().worker()];
  load = {load.leases - 1, load.bytes - row.memory_bytes()};
  if (load.leases == 0) loads_.erase(row.lease().worker());
}

}  // namespace accrete
