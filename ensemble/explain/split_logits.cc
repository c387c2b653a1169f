#include "ensemble/explain/split_logits.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "base/status.h"
#include "ensemble/explain/tree_shap.h"
#include "ensemble/explain/walks.h"
#include "subnetworks/heads/head.h"

namespace accrete {
namespace {

// The coefficients of a fold model's outputs in those functions of the logits.
Matrix<double> GainsOf(const Model& model, size_t fold_model, const Matrix<double>& directions) {
  const std::vector<Slice>& outputs = model.predictor().SlicesOf(fold_model);
  Matrix<double> gains(directions.rows(), outputs.back().first + outputs.back().size);
  for (size_t head = 0; const HeadPart& part : PartsOf(model.head())) {
    const std::vector<double>& weights = model.weights()[fold_model][head];
    for (size_t row = 0; row < gains.rows(); ++row) {
      const std::span<const double> wanted = part.logits.Of(directions[row]);
      for (size_t i = 0; double& gain : outputs[head].Of(gains[row])) {
        gain += model.weighs_last_layers() ? std::inner_product(wanted.begin(), wanted.end(),
                                                                &weights[i * wanted.size()], 0.0)
                                           : wanted[i] * weights[weights.size() == 1 ? 0 : i];
        ++i;
      }
    }
    ++head;
  }
  return gains;
}

// The members that read columns, as opposed to an earlier model's predictions.
class Splitter {
 public:
  Splitter(const Model& model, const Inputs& inputs, std::vector<size_t> fold_models)
      : model_(model), inputs_(inputs), fold_models_(std::move(fold_models)) {
    std::vector<size_t> others;
    for (const size_t one : fold_models_) {
      if (!exact_.emplace_back(TreeShap::For(model, inputs, one))) others.push_back(one);
    }
    walks_.emplace(model, inputs, others);
  }

  // Members run in parallel too, so that a few rows use every core. They add up in a fixed order.
  Shares Split(const Table& block, const Matrix<double>& directions) const {
    const SwappableRows rows(model_, block);
    return tbb::parallel_deterministic_reduce(
        tbb::blocked_range<size_t>(0, fold_models_.size()),
        Shares(block.rows, inputs_.all().size()),
        [&](const tbb::blocked_range<size_t>& range, Shares shares) {
          for (size_t i = range.begin(); i < range.end(); ++i) {
            const Matrix<double> gains = GainsOf(model_, fold_models_[i], directions);
            exact_[i] ? exact_[i]->AddShares(rows.encoded(), gains, shares)
                      : walks_->AddShares(fold_models_[i], block, rows, gains, shares);
          }
          return shares;
        },
        [](Shares shares, const Shares& more) {
          shares.Add(more);
          return shares;
        });
  }

 private:
  const Model& model_;
  const Inputs& inputs_;
  std::vector<size_t> fold_models_;
  std::vector<std::optional<TreeShap>> exact_;
  std::optional<Walks> walks_;
};

// Where each of the names stands among the model's columns, or past their end.
std::vector<size_t> PlacesAmongColumns(const Model& model, const std::vector<std::string>& names) {
  std::map<std::string, size_t> known;
  for (const std::string& name : model.columns()) known.emplace(name, known.size());
  std::vector<size_t> places;
  for (const std::string& name : names) {
    const auto found = known.find(name);
    places.push_back(found == known.end() ? known.size() : found->second);
  }
  return places;
}

// How fast a number's prediction rises with its logit.
double SlopeOf(const v1::Head& head, double prediction) {
  if (head.kind() == v1::Head::POISSON) return 1;  // Both models then go by the log.
  return head.deviation() * (FitsLog(head) ? 1 + prediction : 1);
}

// The function of an earlier model's logits that `gains` makes of them, through its member.
absl::StatusOr<Matrix<double>> DirectionsFor(const Model& earlier, const Table& table,
                                             const v1::Head& head, const Matrix<double>& gains) {
  ASSIGN_OR_RETURN(const std::vector<size_t> matches, MatchHeads(earlier.head(), head));
  struct Source {
    const v1::Head* head = nullptr;
    size_t logit = 0;
    double sign = 1;
  };
  std::vector<Source> sources;  // Of each of its predictions.
  for (const HeadPart& part : PartsOf(earlier.head())) {
    if (part.head.kind() == v1::Head::BINARY)
      sources.push_back({&part.head, part.logits.first, -1});
    // No member reads the predictions of a head without labels, but they take their places.
    const size_t count =
        LacksLabels(part.head.kind()) ? PredictionSlices({part}).front().size : part.logits.size;
    for (size_t k = 0; k < count; ++k) sources.push_back({&part.head, part.logits.first + k});
  }
  const Matrix<double> predictions = earlier.Predict(table);
  Matrix<double> directions(gains.rows(), LogitWidth(earlier.head()));
  for (const HeadPart& part : PartsOf(head)) {
    for (size_t k = part.logits.first;
         k < std::min(part.logits.first + part.logits.size, gains.columns()); ++k) {
      const Source& source = sources[matches[k]];
      for (size_t row = 0; row < gains.rows(); ++row) {
        const double value = std::max(predictions[row][matches[k]], 0.0);
        const double slope = IsQuantity(part.head.kind())
                                 ? SlopeOf(*source.head, value) / SlopeOf(part.head, value)
                                 : source.sign;
        directions[row][source.logit] += slope * gains[row][k];
      }
    }
  }
  return directions;
}

// What the earlier model's own shares leave of its member's part goes to the base.
// NOLINTNEXTLINE(misc-no-recursion): models lie within each other only so deep.
absl::Status AddEarlierModel(const Model& model, const Model& earlier,
                             std::span<const size_t> fold_models, const TextTable& text,
                             const Table& table, const Matrix<double>& directions, Shares& shares) {
  const std::vector<Row> rows = RowRange(0, table.rows);
  ASSIGN_OR_RETURN(const Table own_table, earlier.Convert(text, rows));
  // Its folds are all the same.
  Matrix<double> gains = GainsOf(model, fold_models.front(), directions);
  for (double& gain : gains.values()) gain *= static_cast<double>(fold_models.size());
  const Predictor& predictor = model.predictor();
  const std::vector<double> whole =
      WeighOutputs(predictor.Run(fold_models.front(), predictor.Encode(table, rows)), gains);
  ASSIGN_OR_RETURN(const Matrix<double> own_directions,
                   DirectionsFor(earlier, own_table, model.head(), gains));
  ASSIGN_OR_RETURN(const Shares own, SplitLogits(earlier, text, own_table, own_directions));
  const std::vector<size_t> places = PlacesAmongColumns(model, earlier.columns());
  for (const Row row : rows) {
    shares.bases[row] += whole[row];
    for (size_t i = 0; i < places.size(); ++i) {
      shares.contributions[row][places[i]] += own.contributions[row][i];
      shares.bases[row] -= own.contributions[row][i];
    }
  }
  return absl::OkStatus();
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
absl::StatusOr<Shares> SplitLogits(const Model& model, const TextTable& text, const Table& table,
                                   const Matrix<double>& directions) {
  const Inputs inputs(model);
  std::vector<size_t> plain;
  std::map<std::string, std::vector<size_t>> by_earlier_model;
  for (size_t one = 0; one < model.weights().size(); ++one) {
    const std::vector<Inputs::Use>& uses = inputs.UsesOf(one);
    const Inputs::Input* only = uses.size() == 1 ? &inputs.all()[uses.front().input] : nullptr;
    const bool is_earlier =
        only != nullptr && only->is_predicted && model.earlier().contains(only->name);
    (is_earlier ? by_earlier_model[only->name] : plain).push_back(one);
  }
  std::vector<std::string> names;
  for (const Inputs::Input& input : inputs.all()) names.push_back(input.name);
  const std::vector<size_t> places = PlacesAmongColumns(model, names);

  const Splitter splitter(model, inputs, std::move(plain));
  Shares shares(table.rows, model.columns().size());
  tbb::parallel_for(size_t{0}, table.rows, size_t{kExplainedAtOnce}, [&](size_t begin) {
    const std::vector<Row> rows = RowRange(begin, std::min(table.rows, begin + kExplainedAtOnce));
    const Shares block = splitter.Split(SelectRows(model.schema(), table, rows),
                                        Cut(directions, rows, {0, directions.columns()}));
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::span<const double> direction = directions[rows[i]];
      shares.bases[rows[i]] = std::inner_product(direction.begin(), direction.end(),
                                                 model.biases().begin(), block.bases[i]);
      for (size_t input = 0; input < places.size(); ++input) {
        if (places[input] < shares.contributions.columns())
          shares.contributions[rows[i]][places[input]] += block.contributions[i][input];
      }
    }
  });
  for (const auto& [builder, fold_models] : by_earlier_model) {
    RETURN_IF_ERROR(AddEarlierModel(model, *model.earlier().at(builder), fold_models, text, table,
                                    directions, shares));
  }
  return shares;
}

}  // namespace accrete
