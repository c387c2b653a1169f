#include "ensemble/explain/walks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "table/schema/typical.h"
#include "table/tensor.h"

namespace accrete {
namespace {

constexpr size_t kRound = kTypicalCells;

double WeightOf(const Model& model, size_t fold_model) {
  double sum = 0;
  for (const std::vector<double>& head : model.weights()[fold_model]) {
    for (const double weight : head) sum += std::abs(weight) / static_cast<double>(head.size());
  }
  return sum;
}

// Of one row, in about the time of a multiplication.
double CostOf(const Predictor& predictor, size_t fold_model) {
  constexpr double kOverhead = 2000;
  constexpr double kPerTree = 300;
  const FoldModel& model = predictor.ModelOf(fold_model);
  if (const Forest* forest = std::get_if<Forest>(&model.family))
    return kOverhead + kPerTree * forest->trees.sizes_size();
  const int features = static_cast<int>(predictor.PlacesOf(fold_model).size());
  // The predictor has compiled it before.
  const Plan plan = *Plan::Compile(std::get<Net>(model.family).graph, {features, 1});
  return kOverhead + static_cast<double>(plan.multiplications());
}

// A tensor that is left out is always a gap, and a walk is exact for two inputs.
bool NeedsOneWalk(const Model& model, const Inputs& inputs, size_t fold_model) {
  const std::vector<Inputs::Use>& uses = inputs.UsesOf(fold_model);
  return !uses.empty() && uses.size() <= 2 &&
         std::ranges::all_of(uses, [&](const Inputs::Use& use) {
           return IsTensor(model.schema().columns(inputs.all()[use.input].column).type());
         });
}

std::vector<Table> ListTypicalTables(const v1::Schema& schema) {
  Table all{.rows = kRound};
  for (const v1::Column& column : schema.columns()) {
    for (Blob& field : FieldsFromValues(column, TypicalValues(column)))
      all.fields.push_back(std::move(field));
  }
  std::vector<Table> tables;
  for (Row cell = 0; cell < kRound; ++cell)
    tables.push_back(SelectRows(schema, all, std::vector<Row>(kExplainedAtOnce, cell)));
  return tables;
}

}  // namespace

std::vector<double> WeighOutputs(const Matrix<float>& outputs, const Matrix<double>& gains) {
  std::vector<double> sums(outputs.rows());
  for (size_t row = 0; row < sums.size(); ++row) {
    for (size_t k = 0; k < gains.columns(); ++k) {
      if (gains[row][k] != 0) sums[row] += gains[row][k] * outputs[row][k];
    }
  }
  return sums;
}

Walks::Walks(const Model& model, const Inputs& inputs, std::span<const size_t> fold_models)
    : model_(model),
      inputs_(inputs),
      walks_(model.weights().size()),
      typical_(ListTypicalTables(model.schema())) {
  Random random(0);
  for (size_t input = 0; input < inputs.all().size(); ++input) {
    std::vector<int>& shuffle = shuffles_.emplace_back(kRound);
    std::iota(shuffle.begin(), shuffle.end(), 0);
    random.Shuffle(shuffle);
  }

  constexpr double kBudgetForARow = 3e8;
  double weight = 0;
  double cost = 0;
  for (const size_t one : fold_models) {
    const auto steps = static_cast<double>(2 * inputs.UsesOf(one).size() + 1);
    weight += WeightOf(model, one);
    cost += WeightOf(model, one) * steps * CostOf(model.predictor(), one);
  }
  const double total =
      std::clamp<double>(kBudgetForARow * weight / cost, 4 * kRound, 8 * kRound * kRound);
  size_t first = 0;
  for (const size_t one : fold_models) {
    const double due = total * WeightOf(model, one) / weight;
    size_t count = due > 1 && !NeedsOneWalk(model, inputs, one)
                       ? std::min<size_t>(std::lround(due), kRound * kRound)
                       : 1;
    if (count >= kRound) {
      count = (count + kRound / 2) / kRound * kRound;
      first = (first + kRound - 1) / kRound * kRound;
    }
    walks_[one] = {first, count};
    first += count;
  }
}

const Table& Walks::TypicalFor(size_t walk, int input) const {
  return typical_[shuffles_[input][(walk + walk / kRound * input) % kRound]];
}

void Walks::AddShares(size_t fold_model, const Table& table, SwappableRows rows,
                      const Matrix<double>& gains, Shares& shares) const {
  const auto run = [&] {
    return WeighOutputs(model_.predictor().Run(fold_model, rows.encoded()), gains);
  };
  const std::vector<double> whole = run();
  const auto [first, count] = walks_[fold_model];
  const double each = 1 / static_cast<double>(count);
  std::vector<const Inputs::Use*> order;
  for (const Inputs::Use& use : inputs_.UsesOf(fold_model)) order.push_back(&use);

  std::vector<double> before = whole;
  const auto credit = [&](int input, std::vector<double> after, double share) {
    for (size_t row = 0; row < after.size(); ++row)
      shares.contributions[row][input] += share * (after[row] - before[row]);
    before = std::move(after);
  };
  for (size_t walk = first; walk < first + count; ++walk) {
    Random(DeriveSeed(walk, "order")).Shuffle(order);
    for (const Inputs::Use* use : order) {
      rows.Swap(inputs_.all()[use->input], TypicalFor(walk, use->input), use->features);
      credit(use->input, run(), -each / 2);
    }
    for (size_t row = 0; row < before.size(); ++row) shares.bases[row] += each * before[row];
    for (const Inputs::Use* use : order) {
      rows.Swap(inputs_.all()[use->input], table, use->features);
      credit(use->input, use == order.back() ? whole : run(), each / 2);
    }
  }
}

}  // namespace accrete
