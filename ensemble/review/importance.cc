#include "ensemble/review/importance.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <set>

#include "base/random.h"
#include "ensemble/metrics/metrics.h"
#include "subnetworks/heads/head.h"

namespace accrete {
namespace {

// In a wide table, the inputs that move the first blocks' logits most are shuffled in every later
// block, and as many of the others take turns. Small effects have small errors as it is.
constexpr size_t kLeaders = 16;

class Shuffler {
 public:
  explicit Shuffler(const Probes& probes)
      : probes_(probes),
        targets_(probes.trial().targets),
        head_(MakeHead(probes.head())),
        weight_up_to_(targets_.size()),
        chances_(probes.inputs().size(), 1),
        blocks_(probes.blocks().size()) {
    std::partial_sum(targets_.weights.begin(), targets_.weights.end(), weight_up_to_.begin());
  }

  // Different blocks may run at once.
  void Shuffle(size_t place, Probe& probe) {
    const Probes::Block& block = probes_.blocks()[place];
    Random random(block.seed);
    const Table donors = probes_.Select(DrawDonors(block.places.size(), random));
    Result& result = blocks_[place];
    result.losses = LossesOf(block, probe.logits());
    result.rises.resize(chances_.size());
    result.movements.resize(chances_.size());
    for (int input = 0; input < std::ssize(chances_); ++input) {
      if (random.Uniform() >= chances_[input]) continue;
      const std::optional<Matrix<double>> logits = probe.LogitsWith(input, donors);
      if (!logits) return;
      std::vector<double>& rises = result.rises[input] = LossesOf(block, *logits);
      std::ranges::transform(rises, result.losses, rises.begin(), std::minus());
      for (size_t i = 0; i < logits->values().size(); ++i)
        result.movements[input] += std::abs(logits->values()[i] - probe.logits().values()[i]);
    }
  }

  void PickLeaders() {
    if (chances_.size() <= 2 * kLeaders) return;
    std::vector<double> movements(chances_.size());
    for (const Result& result : blocks_) {
      for (size_t input = 0; input < result.movements.size(); ++input) {
        if (std::isfinite(result.movements[input])) movements[input] += result.movements[input];
      }
    }
    std::vector<Row> inputs = RowRange(0, chances_.size());
    std::ranges::stable_sort(inputs, std::greater(), [&](Row input) { return movements[input]; });
    for (const Row input : std::span(inputs).subspan(kLeaders))
      chances_[input] = kLeaders / static_cast<double>(inputs.size() - kLeaders);
  }

  struct Average {
    Loss loss;
    size_t rows = 0;  // Different ones.
  };
  // Of an input's rises, or else of the rows' own losses.
  Average AverageOf(std::optional<size_t> input) const {
    std::vector<Row> places;
    Targets drawn;  // The values stand in for its labels, which may be whole tensors.
    for (size_t place = 0; place < blocks_.size(); ++place) {
      if (blocks_[place].losses.empty()) continue;
      const std::vector<double>& own = input ? blocks_[place].rises[*input] : blocks_[place].losses;
      const Probes::Block& block = probes_.blocks()[place];
      for (size_t i = 0; i < own.size(); ++i) {
        places.push_back(block.places[i]);
        drawn.labels.push_back(own[i]);
        drawn.weights.push_back(block.weights[i]);
        drawn.units.push_back(targets_.unit(block.places[i]));
      }
    }
    return {AverageLosses(drawn.labels, drawn), std::set(places.begin(), places.end()).size()};
  }

 private:
  struct Result {
    std::vector<double> losses;
    // Both by input. One that was not shuffled has no rises.
    std::vector<std::vector<double>> rises;
    std::vector<double> movements;
  };

  // The rows that lend their cells, drawn by weight from the whole trial.
  std::vector<Row> DrawDonors(size_t count, Random& random) const {
    std::vector<Row> donors(count);
    for (Row& donor : donors) {
      donor = std::ranges::lower_bound(weight_up_to_, random.Uniform() * weight_up_to_.back()) -
              weight_up_to_.begin();
    }
    return donors;
  }

  std::vector<double> LossesOf(const Probes::Block& block, const Matrix<double>& logits) const {
    std::vector<double> losses(logits.rows());
    for (size_t i = 0; i < losses.size(); ++i)
      losses[i] = head_->Loss(logits[i], targets_.of(block.places[i]));
    return losses;
  }

  const Probes& probes_;
  const Targets& targets_;
  const std::unique_ptr<Head> head_;
  std::vector<double> weight_up_to_;
  std::vector<double> chances_;  // That a block shuffles each input.
  std::vector<Result> blocks_;
};

}  // namespace

void MeasureImportance(const Probes& probes, double deadline, v1::Review& review) {
  Shuffler shuffler(probes);
  const Probes::Work shuffle = std::bind_front(&Shuffler::Shuffle, &shuffler);
  probes.RunFirst(deadline, shuffle);
  shuffler.PickLeaders();
  probes.RunLater(probes.blocks().size(), deadline, shuffle);

  std::vector<v1::Importance> importances;
  size_t most_rows = 0;
  for (size_t place = 0; const Inputs::Input& input : probes.inputs()) {
    const auto [rise, rows] = shuffler.AverageOf(place++);
    if (input.features.empty() && probes.schema().columns(input.column).is_reserved()) continue;
    // A list with a column missing would mislead.
    if (!std::isfinite(rise.mean)) return;
    most_rows = std::max(most_rows, rows);
    v1::Importance& importance = importances.emplace_back();
    importance.set_column(input.name);
    importance.set_rise(rise.mean);
    if (std::isfinite(rise.standard_error)) importance.set_standard_error(rise.standard_error);
  }
  if (importances.empty()) return;
  std::ranges::stable_sort(importances, std::greater(), &v1::Importance::rise);
  review.mutable_importances()->Assign(importances.begin(), importances.end());
  review.set_shuffled_rows(most_rows);
  review.set_loss(shuffler.AverageOf(std::nullopt).loss.mean);
}

}  // namespace accrete
