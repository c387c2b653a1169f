#include "ensemble/review/probe.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/clock.h"
#include "base/random.h"
#include "subnetworks/heads/head.h"

namespace accrete {
namespace {

constexpr size_t kMostDraws = 5000;
// Each time with other cells, which lessens the luck of the shuffle, though not that of the rows.
constexpr size_t kMostDrawsOfARow = 5;

constexpr size_t kFirstBlocks = 2;
constexpr size_t kFirstBlockRows = 16;
constexpr size_t kLaterBlockRows = 64;
constexpr double kOvertimeSeconds = 0.15;

struct Draw {
  Row place = 0;
  double weight = 0;
};

// Half of the draws go by weight, and half by weight times the prior's loss, so that a rare class
// has enough of them. Each draw's weight undoes that. They are evenly spaced, and then shuffled.
std::vector<Draw> DrawRows(const v1::Head& head, const Targets& targets, size_t count,
                           Random& random) {
  const std::unique_ptr<Head> link = MakeHead(head);
  const std::vector<double> zeros(link->width());
  std::vector<double> leanings(targets.size());
  double total_weight = 0;
  double total_loss = 0;
  for (size_t row = 0; row < targets.size(); ++row) {
    leanings[row] = link->Loss(zeros, targets.of(row));
    total_weight += targets.weights[row];
    total_loss += targets.weights[row] * leanings[row];
  }
  const bool leans = total_loss > 0 && std::isfinite(total_loss);
  std::vector<Draw> draws;
  double due = random.Uniform();
  for (Row row = 0; row < targets.size(); ++row) {
    const double leaning = leans ? (1 + leanings[row] * total_weight / total_loss) / 2 : 1;
    due += static_cast<double>(count) * leaning * targets.weights[row] / total_weight;
    while (static_cast<double>(draws.size()) + 1 <= due) draws.push_back({row, 1 / leaning});
  }
  random.Shuffle(draws);
  return draws;
}

}  // namespace

Probe::Probe(const Model& model, const Inputs& inputs, Table table, IsLate is_late)
    : model_(model),
      inputs_(inputs),
      table_(std::move(table)),
      is_late_(std::move(is_late)),
      rows_(model, table_) {
  for (size_t one = 0; one < model.weights().size(); ++one) {
    if (is_late_()) return;
    model.AddLogits(one, rows_.encoded(), parts_.emplace_back(table_.rows, model.biases().size()));
  }
  logits_ = Sum(std::nullopt).value_or(Matrix<double>());
}

std::optional<Matrix<double>> Probe::LogitsWith(int input, const Table& from) {
  if (is_late_()) return std::nullopt;
  const Inputs::Input& swapped = inputs_.all()[input];
  rows_.Swap(swapped, from, swapped.features);
  std::optional<Matrix<double>> logits = Sum(input);
  rows_.Swap(swapped, table_, swapped.features);
  return logits;
}

std::optional<Matrix<double>> Probe::Sum(std::optional<int> changed) const {
  Matrix<double> sum(table_.rows, model_.biases().size());
  for (size_t row = 0; row < sum.rows(); ++row)
    std::ranges::copy(model_.biases(), sum[row].begin());
  for (size_t one = 0; one < parts_.size(); ++one) {
    if (changed &&
        std::ranges::binary_search(inputs_.UsesOf(one), *changed, {}, &Inputs::Use::input)) {
      if (is_late_()) return std::nullopt;
      model_.AddLogits(one, rows_.encoded(), sum);
    } else {
      std::ranges::transform(sum.values(), parts_[one].values(), sum.values().begin(), std::plus());
    }
  }
  return sum;
}

Probes::Probes(const Trial& trial, uint64_t seed)
    : trial_(trial), inputs_(trial.models.begin(), trial.models.end()) {
  Random random(seed);
  const size_t count = std::min(kMostDraws, kMostDrawsOfARow * trial.rows.size());
  const std::vector<Draw> draws = DrawRows(head(), trial.targets, count, random);
  std::vector<Block> open(trial.models.size());
  const auto close = [&](Block& block) {
    block.seed = random.Next();
    blocks_.push_back(std::exchange(block, {}));
  };
  for (const auto [place, weight] : draws) {
    Block& block = open[trial.model_of[place]];
    block.model = trial.model_of[place];
    block.places.push_back(place);
    block.weights.push_back(weight);
    if (block.places.size() == (blocks_.size() < kFirstBlocks ? kFirstBlockRows : kLaterBlockRows))
      close(block);
  }
  for (Block& block : open) {
    if (!block.places.empty()) close(block);
  }
}

Table Probes::Select(Rows places) const {
  std::vector<Row> rows;
  for (const Row place : places) rows.push_back(trial_.rows[place]);
  return SelectRows(schema(), trial_.table, rows);
}

void Probes::RunFirst(double deadline, const Work& work) const {
  Run(0, kFirstBlocks, std::max(deadline, SteadySeconds()) + kOvertimeSeconds, work);
}

void Probes::RunLater(size_t end, double deadline, const Work& work) const {
  Run(kFirstBlocks, end, deadline, work);
}

void Probes::Run(size_t begin, size_t end, double deadline, const Work& work) const {
  const Probe::IsLate is_late = [=] { return SteadySeconds() > deadline; };
  tbb::parallel_for(begin, std::min(end, blocks_.size()), [&](size_t place) {
    if (is_late()) return;
    const Block& block = blocks_[place];
    Probe probe(trial_.models[block.model], inputs_[block.model], Select(block.places), is_late);
    if (probe.is_ready()) work(place, probe);
  });
}

}  // namespace accrete
