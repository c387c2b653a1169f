#include "ensemble/review/dependence.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "ensemble/model/answers.h"
#include "table/schema/typical.h"
#include "table/tensor.h"

namespace accrete {
namespace {

constexpr size_t kMostColumns = 8;
constexpr int kMostCategories = 12;
constexpr size_t kMostLines = 5;
// Every row is asked at every cell, so the luck of the rows moves a line and hardly bends it.
constexpr size_t kEnoughRows = 256;

// The cells that one input is given in turn.
struct Sweep {
  int input = 0;
  std::vector<double> values;
  size_t first = 0;  // Among those of all sweeps.
};

void SortUnique(std::vector<double>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// Quantiles are cells of the table. So a small one gets few, and each keeps only the digits that
// tell it from its neighbours. Dates are rounded in days, where those suffice.
std::vector<double> Blur(const std::vector<double>& ascending, const v1::Column& column) {
  constexpr size_t kRowsForEach = 5;
  constexpr double kDay = 86'400;
  const size_t count = std::min<size_t>(
      ascending.size(), std::max<size_t>(column.profile().rows() / kRowsForEach, 2));
  std::vector<double> kept;
  for (size_t i = 0; i < count; ++i)
    kept.push_back(ascending[(2 * i + 1) * ascending.size() / count / 2]);
  std::vector<double> blurred;
  for (size_t i = 0; i < count && count > 1; ++i) {
    const double gap = std::min(i > 0 ? kept[i] - kept[i - 1] : HUGE_VAL,
                                i + 1 < count ? kept[i + 1] - kept[i] : HUGE_VAL);
    const double unit = column.type() == v1::Column::DATE && gap >= kDay ? kDay : 1;
    const double step = unit * std::pow(10, std::floor(std::log10(gap / unit / 2)));
    if (const double value = std::round(kept[i] / step) * step; std::isfinite(value))
      blurred.push_back(value);
  }
  return blurred;
}

// A column's commonest categories, or some of its quantiles.
std::vector<double> ValuesToTry(const v1::Column& column) {
  if (column.type() == v1::Column::TEXT || IsTensor(column.type()) || column.is_reserved())
    return {};
  if (column.type() == v1::Column::CATEGORY) {
    const std::vector<int> codes = CommonCategories(column, kMostCategories);
    return {codes.begin(), codes.end()};
  }
  const std::vector<double> typical = TypicalValues(column);
  std::vector<double> values;
  for (size_t i = 0; i < typical.size(); i += 2) values.push_back(typical[i]);
  const auto& quantiles = column.profile().quantiles();
  if (column.type() == v1::Column::NUMBER)
    values.insert(values.end(), quantiles.begin(), quantiles.end());
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  SortUnique(values);
  // The few values of a flag or a grade each stand for many rows, and may be codes.
  const auto repeats = [&](double value) { return std::ranges::count(typical, value) > 1; };
  constexpr size_t kRowsToRepeat = 5 * kTypicalCells / 2;
  if (column.profile().rows() >= kRowsToRepeat && std::ranges::all_of(values, repeats))
    return values;
  return Blur(values, column);
}

std::vector<Sweep> PlanSweeps(const Probes& probes, const v1::Review& review) {
  // An earlier model's predictions would not follow the column, so the lines would be too flat.
  const auto is_frozen = [](const Inputs::Input& input) {
    return input.is_predicted && !input.features.empty();
  };
  if (std::ranges::any_of(probes.inputs(), is_frozen)) return {};
  std::vector<Sweep> sweeps;
  size_t first = 0;
  for (const v1::Importance& importance : review.importances()) {
    if (importance.rise() <= 0 || sweeps.size() == kMostColumns) break;
    const auto input =
        std::ranges::find(probes.inputs(), importance.column(), &Inputs::Input::name);
    const std::vector<double> values = ValuesToTry(probes.schema().columns(input->column));
    if (values.size() < 2) continue;
    sweeps.push_back({static_cast<int>(input - probes.inputs().begin()), values, first});
    first += values.size();
  }
  return sweeps;
}

// Adds the block's weighted predictions at each cell. False if it was too late for some.
bool AddPredictions(const Probes& probes, const Sweep& sweep, const Probes::Block& block,
                    Probe& probe, Matrix<double>& sums) {
  const Responder& responder = probes.trial().models.front().responder();
  const Inputs::Input& input = probes.inputs()[sweep.input];
  Table changed = probe.table();
  for (size_t cell = sweep.first; const double value : sweep.values) {
    const std::vector<Blob> fields =
        FieldsFromValues(probes.schema().columns(input.column), std::vector(changed.rows, value));
    for (size_t i = 0; i < fields.size(); ++i) changed.fields[input.fields[i]] = fields[i];
    const std::optional<Matrix<double>> logits = probe.LogitsWith(sweep.input, changed);
    if (!logits) return false;
    const Matrix<double> predictions = responder.Respond(*logits, changed);
    for (size_t row = 0; row < changed.rows; ++row) {
      for (size_t k = 0; k < sums.columns(); ++k)
        sums[cell][k] += block.weights[row] * predictions[row][k];
    }
    ++cell;
  }
  return true;
}

// `means` has a row for each of the sweep's cells, and the head's predictions.
v1::Dependence Describe(const v1::Column& column, const Sweep& sweep, const v1::Head& head,
                        const Matrix<double>& means) {
  v1::Dependence dependence;
  dependence.set_column(column.name());
  for (const double value : sweep.values) {
    column.type() == v1::Column::CATEGORY
        ? dependence.add_categories(column.categories(static_cast<int>(value)))
        : dependence.add_values(value);
  }
  std::vector<v1::Dependence::Line> lines;
  for (int k = head.kind() == v1::Head::BINARY ? 1 : 0; k < static_cast<int>(means.columns());
       ++k) {
    if (head.kind() == v1::Head::QUANTILE && k != MiddleQuantile(head)) continue;
    v1::Dependence::Line& line = lines.emplace_back();
    if (!head.classes().empty()) line.set_name(head.classes(k));
    for (size_t cell = 0; cell < means.rows(); ++cell) line.add_predictions(means[cell][k]);
  }
  std::ranges::stable_sort(lines, std::greater(), [](const v1::Dependence::Line& line) {
    return std::ranges::max(line.predictions()) - std::ranges::min(line.predictions());
  });
  lines.resize(std::min(lines.size(), kMostLines));
  dependence.mutable_lines()->Assign(lines.begin(), lines.end());
  return dependence;
}

}  // namespace

void MeasureDependence(const Probes& probes, double deadline, v1::Review& review) {
  const std::vector<Sweep> sweeps = PlanSweeps(probes, review);
  const std::vector<HeadPart> parts = PartsOf(probes.head());
  const auto has_labels = [](const HeadPart& part) { return !LacksLabels(part.head.kind()); };
  if (sweeps.empty() || std::ranges::none_of(parts, has_labels)) return;
  size_t count = 0;
  for (size_t rows = 0; rows < kEnoughRows && count < probes.blocks().size(); ++count)
    rows += probes.blocks()[count].places.size();
  Matrix<double> means(sweeps.back().first + sweeps.back().values.size(),
                       probes.trial().predictions.columns());
  std::vector<Matrix<double>> sums(probes.blocks().size());
  const auto sweep_all = [&](size_t place, Probe& probe) {
    Matrix<double> own(means.rows(), means.columns());
    const auto add = [&](const Sweep& sweep) {
      return AddPredictions(probes, sweep, probes.blocks()[place], probe, own);
    };
    if (std::ranges::all_of(sweeps, add)) sums[place] = std::move(own);
  };
  probes.RunFirst(deadline, sweep_all);
  probes.RunLater(count, deadline, sweep_all);

  double weight = 0;
  for (size_t place = 0; place < sums.size(); ++place) {
    if (sums[place].rows() == 0) continue;
    const std::vector<double>& weights = probes.blocks()[place].weights;
    weight = std::accumulate(weights.begin(), weights.end(), weight);
    std::ranges::transform(means.values(), sums[place].values(), means.values().begin(),
                           std::plus());
  }
  for (double& mean : means.values()) mean /= weight;

  const std::vector<Slice> slices = PredictionSlices(parts);
  for (int h = 0; h < std::ssize(parts); ++h) {
    for (size_t i = 0; i < sweeps.size() && has_labels(parts[h]); ++i) {
      const Sweep& sweep = sweeps[i];
      const Matrix<double> own =
          Cut(means, RowRange(sweep.first, sweep.first + sweep.values.size()), slices[h]);
      if (!std::ranges::all_of(own.values(), [](double mean) { return std::isfinite(mean); }))
        continue;
      *review.mutable_heads(h)->add_dependences() = Describe(
          probes.schema().columns(probes.inputs()[sweep.input].column), sweep, parts[h].head, own);
    }
  }
}

}  // namespace accrete
