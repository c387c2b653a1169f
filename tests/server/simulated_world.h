#ifndef ACCRETE_TESTS_SERVER_SIMULATED_WORLD_H_
#define ACCRETE_TESTS_SERVER_SIMULATED_WORLD_H_

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "base/status.h"
#include "server/coordinator/coordinator.h"
#include "tests/server/simulated_disk.h"

namespace accrete {

// Ends the simulation unless the promise holds.
inline void Require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken: " + promise);
}

// The real coordinator, with a clock, a disk and a network that a seed decides.
class SimulatedWorld {
 public:
  // Without faults, every message is delivered once and answered.
  SimulatedWorld(uint64_t seed, bool has_faults);

  Random& random() { return random_; }
  SimulatedDisk& disk() { return disk_; }
  // True with this probability, and never without faults.
  bool Mishap(double chance) { return has_faults_ && random_.Uniform() < chance; }
  // How often each kind of thing has happened.
  std::map<std::string, int>& counts() { return counts_; }

  // The call may run late, many times or never. `hear` gets those answers that arrive.
  template <typename Call, typename Hear>
  void Send(Call call, Hear hear) {
    network_.emplace_back([=, this](bool is_answered) {
      const auto answer = call(*coordinator_);
      if (disk_.is_dead()) return;
      Require(!absl::IsDataLoss(StatusOf(answer)), StatusOf(answer).ToString());
      if (is_answered) hear(answer);
    });
  }
  size_t messages() const { return network_.size(); }
  void DropMessages() { network_.clear(); }

  // Delivers a message, or lets time pass, or brings trouble.
  void Step();
  // Cuts the power, and from then on brings no more trouble.
  Coordinator& CalmDown();

 private:
  void Deliver();
  void Pass(double seconds);
  void BringTrouble();
  void Restart(bool power_cut);

  Random random_;
  bool has_faults_;
  SimulatedDisk disk_;
  double now_ = 0;
  uint64_t ids_made_ = 0;
  std::unique_ptr<Coordinator> coordinator_;
  std::vector<std::function<void(bool is_answered)>> network_;
  std::map<std::string, int> counts_;
};

}  // namespace accrete

#endif  // ACCRETE_TESTS_SERVER_SIMULATED_WORLD_H_
