#include "tests/server/simulated_world.h"

#include <utility>

namespace accrete {

SimulatedWorld::SimulatedWorld(uint64_t seed, bool has_faults)
    : random_(seed), has_faults_(has_faults), disk_(DeriveSeed(seed, "disk")) {
  Restart(/*power_cut=*/false);
}

void SimulatedWorld::Step() {
  if (!network_.empty()) Deliver();
  if (random_.Below(8) == 0) Pass(Mishap(0.02) ? 30 : 0.3);
  BringTrouble();
  if (disk_.is_dead()) Restart(/*power_cut=*/random_.Below(3) > 0);
}

Coordinator& SimulatedWorld::CalmDown() {
  has_faults_ = false;
  disk_.DieAfter(0);
  Restart(/*power_cut=*/true);
  Pass(1e5);
  return *coordinator_;
}

void SimulatedWorld::Deliver() {
  // The latest usually goes first, which leaves some messages very late.
  const size_t place = Mishap(0.3) ? random_.Below(network_.size()) : network_.size() - 1;
  const auto message = network_[place];
  network_.erase(network_.begin() + static_cast<ptrdiff_t>(place));
  if (Mishap(0.15)) {
    ++counts_["repeated messages"];
    network_.insert(network_.begin(), message);
  }
  if (Mishap(0.08)) {
    ++counts_["lost messages"];
    return;
  }
  const bool loses_answer = Mishap(0.08);
  counts_["lost answers"] += loses_answer ? 1 : 0;
  message(!loses_answer);
}

void SimulatedWorld::Pass(double seconds) {
  now_ += seconds;
  coordinator_->Tick();
}

void SimulatedWorld::BringTrouble() {
  if (Mishap(0.015) && !disk_.is_dead()) disk_.DieAfter(1 + static_cast<int>(random_.Below(60)));
  if (Mishap(0.01)) disk_.FailNextSync();
  if (Mishap(0.005)) {
    ++counts_["full disks"];
    disk_.set_capacity(disk_.used());
  }
  if (Mishap(0.1)) disk_.set_capacity(SIZE_MAX);
}

void SimulatedWorld::Restart(bool power_cut) {
  const CoordinatorOptions options{.clock = [this] { return now_; },
                                   .new_id = [this](size_t) { return absl::StrCat(++ids_made_); }};
  do {
    coordinator_.reset();
    ++counts_[power_cut ? "power cuts" : "kills"];
    disk_.Revive(power_cut);
    disk_.set_capacity(SIZE_MAX);
    if (Mishap(0.3)) disk_.DieAfter(1 + static_cast<int>(random_.Below(20)));
    auto opened = Coordinator::Open(disk_, options);
    Require(opened.ok() || disk_.is_dead(), "the store opens: " + opened.status().ToString());
    if (opened.ok()) coordinator_ = *std::move(opened);
  } while (disk_.is_dead());
}

}  // namespace accrete
