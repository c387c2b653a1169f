#include "table/schema/labels.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/schema/categories.h"
#include "table/schema/number_column.h"
#include "table/schema/numbers.h"

namespace accrete {
namespace {

constexpr size_t kMostClasses = 1000;
// Whole numbers with more different values than this are taken for a quantity.
constexpr size_t kMostNumberedClasses = 10;

using Mark = std::optional<v1::NumberFormat::Mark>;

double Sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void ScaleToMeanOne(std::vector<double>& weights) {
  // Rounding to a float removes the last-digit differences that scaling all weights brings, and
  // the floor keeps each one positive.
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight = static_cast<float>(std::max(weight / largest, 1e-30));
  const double mean = Sum(weights) / static_cast<double>(weights.size());
  for (double& weight : weights) weight /= mean;
}

// A spreadsheet's closing row of sums would be learned as one huge example.
absl::Status RefuseTotals(const TextTable& text, Rows labelled) {
  constexpr size_t kFewestRows = 10;
  if (labelled.size() < kFewestRows) return absl::OkStatus();
  for (size_t column = 0; column < text.columns.size(); ++column) {
    const Cells cells{text, column, labelled};
    const absl::string_view last = cells[cells.size() - 1];
    if (last.empty()) continue;
    const std::string word = LooseName(last);
    const bool is_total = word == "total" || word == "total:" || word == "totals" ||
                          word == "grandtotal" || word == "sum";
    if (!is_total ||
        std::ranges::count(labelled, last, [&](Row row) { return text.columns[column][row]; }) > 1)
      break;
    return BadInput(cells.Place(cells.size() - 1), ": ", Quote(last),
                    " marks a row of totals, not an example; remove the row");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> ReadWeights(const Cells& cells, Mark mark) {
  NumberReading reading = ReadNumbers(cells, mark);
  RETURN_IF_ERROR(reading.doubt);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!std::isfinite(reading.values[i]) || reading.values[i] < 0) {
      return BadInput(cells.Place(i), ": a weight must be a number from 0 up, not ",
                      Quote(cells[i]));
    }
  }
  return std::move(reading.values);
}

// Fills in everything but the labels.
absl::StatusOr<LabelledRows> SelectRows(const TextTable& text, size_t label,
                                        std::optional<size_t> weight, Mark weight_mark) {
  std::vector<Row> labelled = RowRange(0, text.rows());
  std::erase_if(labelled, [&](Row row) { return text.columns[label][row].empty(); });
  RETURN_IF_ERROR(RefuseTotals(text, labelled));
  std::vector<double> weights(labelled.size(), 1);
  if (weight) {
    ASSIGN_OR_RETURN(weights, ReadWeights({text, *weight, labelled}, weight_mark));
  }
  LabelledRows selected;
  for (size_t i = 0; i < labelled.size(); ++i) {
    if (weights[i] == 0) continue;
    selected.rows.push_back(labelled[i]);
    selected.targets.weights.push_back(weights[i]);
  }
  if (selected.rows.empty()) {
    return BadInput(text.name(), " has no row with a value in ", Quote(text.names[label]),
                    weight ? " and a weight above 0" : "");
  }
  ScaleToMeanOne(selected.targets.weights);
  for (const auto& [count, why] : {std::pair{text.rows() - labelled.size(), " with no label."},
                                   {labelled.size() - selected.rows.size(), " of weight 0."}}) {
    if (count > 0)
      selected.notes.push_back(absl::StrCat(text.name(), ": Skipped ", Count(count, "row"), why));
  }
  return selected;
}

v1::Head::Kind InferKind(const NumberReading& numbers, const std::vector<Tally>& classes) {
  if (classes.size() == 2) return v1::Head::BINARY;
  const size_t rows = numbers.values.size();
  // A quantity with some text in it stays one, so that the text is refused by line.
  const bool many = classes.size() > kMostNumberedClasses &&
                    numbers.texts * 9 <= numbers.readable && numbers.readable > 0;
  if (std::ranges::any_of(classes, IsPaddedCode, &Tally::key) || (numbers.readable < rows && !many))
    return v1::Head::MULTICLASS;
  const bool whole =
      std::ranges::all_of(numbers.values, [](double value) { return value == std::floor(value); });
  return whole && !many && 2 * classes.size() <= rows ? v1::Head::MULTICLASS : v1::Head::REGRESSION;
}

absl::Status ListClasses(std::vector<Tally> classes, v1::Head& head) {
  if (head.kind() == v1::Head::BINARY && classes.size() != 2) {
    return BadInput("a binary label needs 2 classes, but ", Quote(head.name()), " has ",
                    classes.size(), "; leave out --task or pass --task multiclass");
  }
  if (classes.size() > kMostClasses) {
    return BadInput("the label ", Quote(head.name()), " has ", classes.size(),
                    " classes, and the limit is ", kMostClasses,
                    "; check --label, or merge the rare ones");
  }
  // Numbered classes go by value, so that 10 follows 9.
  std::ranges::sort(classes, {}, [](const Tally& tally) {
    return std::tuple(ParsePlainNumber(tally.key), tally.key);
  });
  for (const Tally& tally : classes) head.add_classes(tally.spelling);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> CheckQuantities(const Cells& cells, NumberReading reading) {
  RETURN_IF_ERROR(reading.doubt);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (std::isfinite(reading.values[i])) continue;
    return BadInput(
        cells.Place(i), ": a regression needs a finite number, not ", Quote(cells[i]),
        "; correct the cell, empty it to skip the row, or train with --task multiclass");
  }
  constexpr size_t kFewestRows = 20;
  const double last = reading.values.back();
  const double others = Sum(reading.values) - last;
  const bool towers =
      std::all_of(reading.values.begin(), reading.values.end() - 1,
                  [&](double value) { return 2 * std::abs(value) < std::abs(last); });
  if (cells.size() >= kFewestRows && towers && std::abs(last - others) <= 1e-4 * std::abs(last)) {
    return BadInput(
        cells.Place(cells.size() - 1),
        ": this is the sum of the labels above, so the row is one of totals; remove it");
  }
  return std::move(reading.values);
}

// A file that stops within its last label would otherwise gain a class.
absl::Status RefuseCutLabel(const Cells& cells, const std::vector<Tally>& classes) {
  const TextTable& text = cells.table;
  if (!text.ends_in_cell || cells.column + 1 != text.columns.size() ||
      cells.rows.back() + 1 != text.rows())
    return absl::OkStatus();
  const absl::string_view last = cells[cells.size() - 1];
  const auto is_lone = [&](const Tally& tally) {
    return tally.spelling == last && tally.count == 1;
  };
  const auto goes_on = [&](const Tally& tally) {
    return tally.count > 1 && absl::StartsWith(tally.spelling, last);
  };
  if (std::ranges::none_of(classes, is_lone) || std::ranges::none_of(classes, goes_on))
    return absl::OkStatus();
  return BadInput(cells.Place(cells.size() - 1), ": the file seems cut short within the label ",
                  Quote(last), "; if it is whole, end it with a line break");
}

absl::StatusOr<std::vector<double>> FindClasses(const Cells& cells, const v1::Head& head) {
  const CategoryIndex index(head.classes());
  std::vector<double> labels(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    labels[i] = index.Find(cells[i]);
    if (!std::isnan(labels[i])) continue;
    const std::vector<std::string> classes(head.classes().begin(), head.classes().end());
    return BadInput(cells.Place(i), ": training had no class ", Quote(cells[i]),
                    "; the nearest are ", NearestNames(cells[i], classes),
                    ". Correct the cell, or empty it to skip the row");
  }
  return labels;
}

void MeasurePrior(const Targets& targets, v1::Head& head) {
  const double total = Sum(targets.weights);
  if (head.kind() != v1::Head::REGRESSION) {
    auto& shares = *head.mutable_class_shares();
    shares.Resize(head.classes_size(), 0);
    for (size_t i = 0; i < targets.size(); ++i)
      shares[static_cast<int>(targets.labels[i])] += targets.weights[i] / total;
    return;
  }
  // The wider exponent keeps the squares of very large and very small labels.
  long double mean = 0;
  long double variance = 0;
  for (size_t i = 0; i < targets.size(); ++i)
    mean += static_cast<long double>(targets.weights[i]) * targets.labels[i] / total;
  for (size_t i = 0; i < targets.size(); ++i) {
    variance +=
        targets.weights[i] / total * (targets.labels[i] - mean) * (targets.labels[i] - mean);
  }
  head.set_mean(static_cast<double>(mean));
  head.set_deviation(static_cast<double>(std::sqrt(variance)));
}

// The different labels. Of a quantity's, there is no need to list more than a class label may have.
std::vector<Tally> TallyLabels(const Cells& cells, const NumberReading& numbers,
                               v1::Head::Kind task) {
  const bool may_be_quantity =
      numbers.readable == cells.size() && (task == v1::Head::AUTO || task == v1::Head::REGRESSION);
  if (may_be_quantity && cells.size() > 10 * kMostClasses) {
    std::vector<Tally> first =
        TallyCategories({cells.table, cells.column, cells.rows.first(10 * kMostClasses)});
    if (first.size() > kMostClasses) return first;
  }
  return TallyCategories(cells);
}

}  // namespace

absl::StatusOr<LabelledRows> LearnLabels(const TextTable& text, const v1::JobSpec& spec,
                                         v1::Head& head) {
  ASSIGN_OR_RETURN(const size_t label, At("--label", text.Find(spec.label())));
  std::optional<size_t> weight;
  if (!spec.weight().empty()) {
    ASSIGN_OR_RETURN(weight, At("--weight", text.Find(spec.weight())));
  }
  ASSIGN_OR_RETURN(LabelledRows labelled,
                   SelectRows(text, label, weight, GivenMark(SpecOf(spec, spec.weight()))));

  const Cells cells{text, label, labelled.rows};
  NumberReading numbers = ReadNumbers(cells, GivenMark(SpecOf(spec, spec.label())));
  std::vector<Tally> classes = TallyLabels(cells, numbers, spec.task());
  head.set_name(spec.label());
  head.set_weight_column(spec.weight());
  head.set_kind(spec.task() == v1::Head::AUTO ? InferKind(numbers, classes) : spec.task());
  const absl::Status constant =
      BadInput("the label ", Quote(head.name()), " is always ", Quote(cells[0]),
               ", so there is nothing to learn; add rows with other values");
  if (classes.size() == 1) return constant;
  std::vector<double>& labels = labelled.targets.labels;
  if (head.kind() == v1::Head::REGRESSION) {
    *head.mutable_number_format() = numbers.format;
    ASSIGN_OR_RETURN(labels, CheckQuantities(cells, std::move(numbers)));
    if (std::ranges::min(labels) == std::ranges::max(labels)) return constant;
  } else {
    if (numbers.texts == 0 && numbers.readable > 0 && numbers.readable < cells.size()) {
      const size_t first =
          std::ranges::find_if(numbers.values, [](double value) { return std::isnan(value); }) -
          numbers.values.begin();
      labelled.notes.push_back(
          absl::StrCat("Warning: ", Quote(cells[first]),
                       " is a class of its own. If it marks a missing label, empty those cells."));
    }
    RETURN_IF_ERROR(RefuseCutLabel(cells, classes));
    RETURN_IF_ERROR(ListClasses(std::move(classes), head));
    ASSIGN_OR_RETURN(labels, FindClasses(cells, head));
  }
  MeasurePrior(labelled.targets, head);
  return labelled;
}

absl::StatusOr<LabelledRows> ReadLabels(const TextTable& text, const v1::Head& head) {
  ASSIGN_OR_RETURN(const std::vector<size_t> label, text.Match({head.name()}));
  const std::string& weight_name = head.weight_column();
  std::optional<size_t> weight;
  if (const auto found = text.Match({weight_name}); !weight_name.empty() && found.ok())
    weight = found->front();
  ASSIGN_OR_RETURN(LabelledRows labelled, SelectRows(text, label.front(), weight, std::nullopt));
  if (!weight_name.empty()) {
    labelled.notes.push_back(absl::StrCat(
        text.name(),
        weight ? ": Rows are weighted by " : ": Rows count equally, as there is no column ",
        Quote(weight_name), "."));
  }
  const Cells cells{text, label.front(), labelled.rows};
  ASSIGN_OR_RETURN(labelled.targets.labels,
                   head.kind() == v1::Head::REGRESSION
                       ? CheckQuantities(cells, ReadNumbersLike(cells, head.number_format()))
                       : FindClasses(cells, head));
  return labelled;
}

const v1::ColumnSpec& SpecOf(const v1::JobSpec& spec, const std::string& column) {
  const auto found = std::ranges::find(spec.columns(), column, &v1::ColumnSpec::name);
  return found == spec.columns().end() ? v1::ColumnSpec::default_instance() : *found;
}

}  // namespace accrete
