#include "server/parameters/sequencer.h"

#include <algorithm>

namespace accrete {

Sequencer::Sequencer(const v1::OpenRequest& request)
    : total_steps_(request.total_steps()),
      parts_per_step_(request.parts_per_step()),
      staleness_(request.staleness()),
      steps_(request.state().steps()) {}

v1::Turn Sequencer::Claim(const std::string& replica, const v1::ClaimRequest& request, double now) {
  const double away = now - std::exchange(Join(replica, now).heard_at, now);
  if (request.has_done()) MarkDone(request.done(), away);

  v1::Turn turn;
  // It has seen the most checks.
  const auto leader =
      std::ranges::find_if(members_, [&](const Member& one) { return IsPresent(one, now); });
  turn.set_leads(leader->name == replica);
  if (turn.leads()) time_used_ = std::max(time_used_, request.time_used());
  turn.set_time_used(time_used_);
  turn.set_steps(steps_);
  Assign(replica, now, turn);
  return turn;
}

void Sequencer::Retain(const std::set<std::string>& replicas) {
  std::erase_if(members_, [&](const Member& one) { return !replicas.contains(one.name); });
}

Sequencer::Member& Sequencer::Join(const std::string& replica, double now) {
  const auto found = std::ranges::find(members_, replica, &Member::name);
  return found == members_.end() ? members_.emplace_back(Member{replica, now}) : *found;
}

bool Sequencer::IsPresent(const Member& member, double now) const {
  constexpr double kLeastPatience = 1;
  constexpr double kTimesUsual = 5;
  return now <= member.heard_at + kLeastPatience + kTimesUsual * usual_seconds_;
}

bool Sequencer::IsPresent(const std::string& replica, double now) const {
  const auto found = std::ranges::find(members_, replica, &Member::name);
  return found != members_.end() && IsPresent(*found, now);
}

void Sequencer::MarkDone(const v1::Part& part, double seconds) {
  constexpr double kMemory = 0.9;
  const auto found = work_.find({part.step(), part.index()});
  if (found == work_.end() || std::exchange(found->second.is_done, true)) return;
  usual_seconds_ = std::max(kMemory * usual_seconds_, seconds);
  while (true) {
    const auto later = work_.lower_bound({steps_ + 1, 0});
    const auto done =
        std::count_if(work_.begin(), later, [](const auto& entry) { return entry.second.is_done; });
    if (done < parts_per_step_) return;
    work_.erase(work_.begin(), later);
    ++steps_;
  }
}

void Sequencer::Assign(const std::string& replica, double now, v1::Turn& turn) {
  // The leader takes part in every synchronous step, so its checks come at the same steps each
  // time.
  const int first_index = parts_per_step_ > 1 && !turn.leads() ? 1 : 0;
  for (int64_t step = steps_; step < std::min(steps_ + staleness_ + 1, total_steps_); ++step) {
    for (int index = first_index; index < parts_per_step_; ++index) {
      Work& work = work_[{step, index}];
      if (work.is_done || (work.holder != replica && IsPresent(work.holder, now))) continue;
      work.holder = replica;
      turn.mutable_part()->set_step(step);
      turn.mutable_part()->set_index(index);
      return;
    }
  }
}

}  // namespace accrete
