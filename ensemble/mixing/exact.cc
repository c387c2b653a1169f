#include "ensemble/mixing/exact.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace accrete {
namespace {

// What is left of the bounds is shared among the heads to come, and a member that an earlier head
// has brought in costs next to nothing more.
class Room {
 public:
  explicit Room(std::vector<Footprint> footprints)
      : footprints_(std::move(footprints)), is_in_(footprints_.size()) {}

  std::vector<Footprint> ForOneOf(size_t heads) const {
    constexpr double kTrace = 1e-9;
    const auto scale = [&](double own, double used) {
      const double left = std::max(1 - used, kTrace);
      // One that fits what is left may be chosen alone, though it is more than this head's share.
      return own > left ? own / left : std::min(own / left * static_cast<double>(heads), 1.0);
    };
    std::vector<Footprint> scaled;
    for (size_t j = 0; j < footprints_.size(); ++j) {
      scaled.push_back(is_in_[j] ? Footprint{kTrace}
                                 : Footprint{scale(footprints_[j].size, used_.size),
                                             scale(footprints_[j].latency, used_.latency)});
    }
    return scaled;
  }

  void Admit(std::span<const double> weights) {
    for (size_t j = 0; j < footprints_.size(); ++j) {
      if (weights[j] == 0 || is_in_[j]) continue;
      is_in_[j] = true;
      used_ += footprints_[j];
    }
  }

 private:
  std::vector<Footprint> footprints_;
  std::vector<bool> is_in_;
  Footprint used_;
};

void Assign(std::span<const double> weights, size_t head, Mixture& mixture) {
  for (size_t j = 0; j < weights.size(); ++j) mixture.WeightsOf(j, head)[0] = weights[j];
}

}  // namespace

void SolveExactly(const v1::Head& head, const Outputs& outputs, const Targets& targets,
                  std::span<const int> parts, WeightProblem problem, FittedMixture& fitted) {
  Mixture& whole = fitted.whole;
  const std::vector<HeadPart> heads = PartsOf(head);
  Room room(problem.footprints);
  problem.evenness = whole.options().evenness();
  for (size_t h = 0; h < heads.size(); ++h) {
    const auto [rows, own_targets] = SelectPart(targets, heads[h]);
    if (rows.empty()) continue;
    const std::unique_ptr<Head> link = MakeHead(heads[h].head);
    MemberOutputs members{*link, own_targets};
    std::deque<Matrix<float>> cuts;
    problem.penalties.clear();
    for (size_t j = 0; j < whole.members(); ++j) {
      const Matrix<float>& logits = outputs.subnetworks[whole.PlaceOf(j)].logits;
      const bool is_whole = heads.size() == 1 && rows.size() == logits.rows();
      members.logits.push_back(is_whole ? &logits
                                        : &cuts.emplace_back(Cut(logits, rows, heads[h].logits)));
      problem.penalties.push_back(whole.PriceOf(j) /
                                  (heads.size() == 1 ? 1 : heads[h].head.loss_weight()));
    }
    std::vector<int> own_parts(rows.size());
    std::ranges::transform(rows, own_parts.begin(), [&](Row row) { return parts[row]; });
    problem.footprints = room.ForOneOf(heads.size() - h);

    const SolvedWeights solved = SolveWeights(members, problem, own_parts);
    room.Admit(solved.weights);
    Assign(solved.weights, h, whole);
    for (size_t part = 0; part < std::min(fitted.without_part.size(), solved.without_part.size());
         ++part) {
      Assign(solved.without_part[part], h, fitted.without_part[part]);
    }
  }
}

}  // namespace accrete
