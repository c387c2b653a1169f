#include "server/coordinator/activity_log.h"

#include <algorithm>
#include <utility>

namespace accrete {
namespace {

constexpr size_t kPageBytes = 1 << 20;
// What the containers take besides.
constexpr size_t kBytesPerEntry = 64;
constexpr size_t kBytesPerJob = 1024;

}  // namespace

void ActivityLog::Add(const std::string& token, const v1::Activity& activity) {
  const std::lock_guard lock(mutex_);
  Append(token, activity);
}

void ActivityLog::AddLate(const std::string& token, const v1::Activity& activity) {
  const std::lock_guard lock(mutex_);
  const auto job = jobs_.find(activity.job());
  if (job != jobs_.end() && job->second.tokens.contains(token)) Append(token, activity);
}

void ActivityLog::Append(const std::string& token, const v1::Activity& activity) {
  // No honest stretch is this large, and it would push all the others out.
  if (activity.ByteSizeLong() > std::min<uint64_t>(capacity_, 4 * kPageBytes)) return;
  History& history = jobs_[activity.job()];
  if (history.entries.empty()) {
    jobs_by_age_[entries_made_] = activity.job();
    bytes_ += kBytesPerJob;
  }
  history.tokens.insert(token);
  history.entries.push_back({entries_made_++, activity.SerializeAsString()});
  bytes_ += kBytesPerEntry + history.entries.back().bytes.size();
  while (bytes_ > capacity_) DropOldest();
}

void ActivityLog::DropOldest() {
  auto oldest = jobs_by_age_.extract(jobs_by_age_.begin());
  std::deque<Entry>& entries = jobs_.at(oldest.mapped()).entries;
  bytes_ -= kBytesPerEntry + entries.front().bytes.size();
  entries.pop_front();
  if (entries.empty()) {
    jobs_.erase(oldest.mapped());
    bytes_ -= kBytesPerJob;
    return;
  }
  oldest.key() = entries.front().number;
  jobs_by_age_.insert(std::move(oldest));
}

v1::ActivityPage ActivityLog::Read(const std::string& job, const v1::Bookmark& from) const {
  v1::ActivityPage page;
  v1::Bookmark& next = *page.mutable_next();
  next.set_version(version_);
  if (from.version() == version_) next.set_offset(from.offset());

  const std::lock_guard lock(mutex_);
  const auto history = jobs_.find(job);
  if (history == jobs_.end()) return page;
  const std::deque<Entry>& entries = history->second.entries;
  size_t bytes = 0;
  for (auto entry = std::ranges::lower_bound(entries, next.offset(), {}, &Entry::number);
       entry != entries.end() && bytes < kPageBytes; ++entry) {
    page.add_activities()->ParseFromString(entry->bytes);
    bytes += entry->bytes.size();
    next.set_offset(entry->number + 1);
  }
  return page;
}

void ActivityLog::Forget(const std::string& job) {
  const std::lock_guard lock(mutex_);
  const auto history = jobs_.extract(job);
  if (history.empty()) return;
  jobs_by_age_.erase(history.mapped().entries.front().number);
  bytes_ -= kBytesPerJob;
  for (const Entry& entry : history.mapped().entries) bytes_ -= kBytesPerEntry + entry.bytes.size();
}

}  // namespace accrete
