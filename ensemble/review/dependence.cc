#include "ensemble/review/dependence.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "ensemble/model/answers.h"
#include "subnetworks/heads/head.h"
#include "table/schema/typical.h"

namespace accrete {
namespace {

constexpr size_t kMostColumns = 8;
constexpr int kMostCategories = 12;
constexpr int kFewestRowsToName = 5;  // A rarer category could point at a person.
constexpr size_t kMostLines = 5;
// Every row is asked at every cell, so the luck of the rows moves a line and hardly bends it.
constexpr size_t kEnoughRows = 256;

// The cells that one input is given in turn.
struct Sweep {
  int input = 0;
  std::vector<double> values;
  size_t first = 0;  // Among those of all sweeps.
};

// A column's commonest categories, or some of its quantiles.
std::vector<double> ValuesToTry(const v1::Column& column) {
  std::vector<double> values;
  if (column.type() == v1::Column::TEXT || column.is_reserved()) return values;
  if (column.type() == v1::Column::CATEGORY) {
    const v1::Profile& profile = column.profile();
    const double rows = static_cast<double>(profile.rows()) * (1 - profile.gap_share());
    for (int code = 0; code < std::min({column.categories_size(), profile.category_shares_size(),
                                        kMostCategories});
         ++code) {
      if (std::round(profile.category_shares(code) * rows) >= kFewestRowsToName)
        values.push_back(code);
    }
    return values;
  }
  const std::vector<double> typical = TypicalValues(column);
  for (size_t i = 0; i < typical.size(); i += 2) values.push_back(typical[i]);
  const auto& quantiles = column.profile().quantiles();
  if (column.type() == v1::Column::NUMBER)
    values.insert(values.end(), quantiles.begin(), quantiles.end());
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<Sweep> PlanSweeps(const Probes& probes, const v1::Review& review) {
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
                    Probe& probe, const Probes::IsLate& is_late, Matrix<double>& sums) {
  const std::unique_ptr<Head> head = MakeHead(probes.head());
  const Inputs::Input& input = probes.inputs()[sweep.input];
  Table changed = probe.table();
  for (size_t cell = sweep.first; const double value : sweep.values) {
    if (is_late()) return false;
    const std::vector<Blob> fields =
        FieldsFromValues(probes.schema().columns(input.column), std::vector(changed.rows, value));
    for (size_t i = 0; i < fields.size(); ++i) changed.fields[input.fields[i]] = fields[i];
    const Matrix<double> predictions = PredictAll(*head, probe.LogitsWith(sweep.input, changed));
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
  if (sweeps.empty()) return;
  size_t count = 0;
  for (size_t rows = 0; rows < kEnoughRows && count < probes.blocks().size(); ++count)
    rows += probes.blocks()[count].places.size();
  Matrix<double> means(sweeps.back().first + sweeps.back().values.size(),
                       probes.trial().predictions.columns());
  std::vector<Matrix<double>> sums(probes.blocks().size());
  const auto sweep_all = [&](size_t place, Probe& probe, const Probes::IsLate& is_late) {
    Matrix<double> own(means.rows(), means.columns());
    const auto add = [&](const Sweep& sweep) {
      return AddPredictions(probes, sweep, probes.blocks()[place], probe, is_late, own);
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
  if (!std::ranges::all_of(means.values(), [](double mean) { return std::isfinite(mean); })) return;

  const std::vector<Slice> slices = PredictionSlices(PartsOf(probes.head()));
  for (int h = 0; const HeadPart& part : PartsOf(probes.head())) {
    for (const Sweep& sweep : sweeps) {
      const std::vector<Row> cells = RowRange(sweep.first, sweep.first + sweep.values.size());
      *review.mutable_heads(h)->add_dependences() =
          Describe(probes.schema().columns(probes.inputs()[sweep.input].column), sweep, part.head,
                   Cut(means, cells, slices[h]));
    }
    ++h;
  }
}

}  // namespace accrete
