#include "table/schema/label_column.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/text.h"
#include "table/heads.h"
#include "table/schema/categories.h"
#include "table/schema/number_column.h"
#include "table/schema/numbers.h"
#include "table/schema/tags.h"

namespace accrete {
namespace {

// Whole numbers with more different values than this are taken for a quantity.
constexpr size_t kMostNumberedClasses = 10;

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

// The different labels. Of a quantity's, there is no need to list more than a class label may have.
std::vector<Tally> TallyLabels(const Cells& cells, const NumberReading& numbers,
                               v1::Head::Kind task) {
  const bool may_be_quantity =
      numbers.readable == cells.size() && (task == v1::Head::AUTO || IsQuantity(task));
  if (may_be_quantity && cells.size() > 10 * kMostClasses) {
    std::vector<Tally> first =
        TallyCategories({cells.table, cells.column, cells.rows.first(10 * kMostClasses)});
    if (first.size() > kMostClasses) return first;
  }
  return TallyCategories(cells);
}

absl::Status IsConstant(const Cells& cells) {
  return BadInput("the label ", Quote(cells.name()), " is always ", Quote(cells[0]),
                  ", so there is nothing to learn; add rows with other values");
}

absl::StatusOr<std::vector<double>> ReadQuantities(const Cells& cells, NumberReading numbers,
                                                   const v1::Head& head) {
  ASSIGN_OR_RETURN(std::vector<double> labels, CheckQuantities(cells, std::move(numbers)));
  const auto least = std::ranges::min_element(labels);
  if ((head.kind() != v1::Head::POISSON && !FitsLog(head)) || *least >= 0) return labels;
  const size_t place = least - labels.begin();
  if (FitsLog(head)) {
    return BadInput(cells.Place(place), ": rmsle needs labels from 0 up, unlike ",
                    Quote(cells[place]), "; correct the cell, or use another --metric");
  }
  return BadInput(cells.Place(place), ": a Poisson label cannot be negative, unlike ",
                  Quote(cells[place]), "; correct the cell, or use a regression");
}

void MeasureMoments(Targets targets, v1::Head& head) {
  if (FitsLog(head)) {
    for (double& label : targets.labels) label = std::log1p(label);
  }
  const double total = Sum(targets.weights);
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

// `levels` ascend.
std::vector<double> FindQuantiles(const Targets& targets, absl::Span<const double> levels) {
  std::vector<Row> order = RowRange(0, targets.size());
  std::ranges::stable_sort(order, {}, [&](Row row) { return targets.labels[row]; });
  const double total = Sum(targets.weights);
  double below = 0;
  size_t next = 0;
  std::vector<double> quantiles;
  for (const double level : levels) {
    while (next + 1 < order.size() && below + targets.weights[order[next]] < level * total)
      below += targets.weights[order[next++]];
    quantiles.push_back(targets.labels[order[next]]);
  }
  return quantiles;
}

// Outliers, which are why one fits for the median, move neither of these much.
void MeasureMedian(const Targets& targets, v1::Head& head) {
  head.set_mean(FindQuantiles(targets, {0.5}).front());
  const double total = Sum(targets.weights);
  long double distance = 0;
  for (size_t i = 0; i < targets.size(); ++i)
    distance += targets.weights[i] / total * std::abs(targets.labels[i] - head.mean());
  head.set_deviation(static_cast<double>(distance));
}

absl::Status LearnQuantity(const Cells& cells, NumberReading numbers, const v1::HeadSpec& spec,
                           v1::Head& head, Targets& targets) {
  *head.mutable_number_format() = numbers.format;
  ASSIGN_OR_RETURN(targets.labels, ReadQuantities(cells, std::move(numbers), head));
  if (!spec.standardize()) {
    head.set_deviation(1);
    return absl::OkStatus();
  }
  if (std::ranges::min(targets.labels) == std::ranges::max(targets.labels))
    return IsConstant(cells);
  FitsMedian(head) ? MeasureMedian(targets, head) : MeasureMoments(targets, head);
  if (head.kind() != v1::Head::QUANTILE) return absl::OkStatus();
  *head.mutable_levels() = spec.quantiles();
  for (const double quantile : FindQuantiles(targets, head.levels()))
    head.add_prior_quantiles(quantile);
  return absl::OkStatus();
}

absl::Status LearnClasses(const Cells& cells, std::vector<Tally> classes, const v1::HeadSpec& spec,
                          v1::Head& head, Targets& targets) {
  RETURN_IF_ERROR(RefuseCutLabel(cells, classes));
  RETURN_IF_ERROR(ListClasses(std::move(classes), head));
  if (spec.has_positive()) {
    ASSIGN_OR_RETURN(const int positive, At("--positive", FindClass(head, spec.positive())));
    head.mutable_classes()->SwapElements(positive, 1);
  }
  ASSIGN_OR_RETURN(targets.labels, FindClasses(cells, head));
  const double total = Sum(targets.weights);
  auto& shares = *head.mutable_class_shares();
  shares.Resize(head.classes_size(), 0);
  for (size_t i = 0; i < targets.size(); ++i)
    shares[static_cast<int>(targets.labels[i])] += targets.weights[i] / total;
  return absl::OkStatus();
}

}  // namespace

absl::Status LearnLabelColumn(const Cells& cells, const v1::HeadSpec& spec,
                              const v1::ColumnSpec& given, v1::Head& head, Targets& targets,
                              std::vector<std::string>& notes) {
  if (head.kind() == v1::Head::MULTILABEL && !spec.has_positive())
    return LearnTags(cells, head, targets);
  NumberReading numbers = ReadNumbers(cells, GivenMark(given));
  std::vector<Tally> classes = TallyLabels(cells, numbers, head.kind());
  if (head.kind() == v1::Head::AUTO) head.set_kind(InferKind(numbers, classes));
  if (classes.size() == 1 && spec.standardize()) return IsConstant(cells);
  if (spec.has_positive() && head.kind() != v1::Head::BINARY) {
    return BadInput("--positive needs a binary label, but ", Quote(cells.name()), " is a ",
                    absl::AsciiStrToLower(v1::Head::Kind_Name(head.kind())), " one; leave it out");
  }
  if (IsQuantity(head.kind())) return LearnQuantity(cells, std::move(numbers), spec, head, targets);

  if (numbers.texts == 0 && numbers.readable > 0 && numbers.readable < cells.size()) {
    const size_t first =
        std::ranges::find_if(numbers.values, [](double value) { return std::isnan(value); }) -
        numbers.values.begin();
    notes.push_back(
        absl::StrCat("Warning: ", Quote(cells[first]),
                     " is a class of its own. If it marks a missing label, empty those cells."));
  }
  return LearnClasses(cells, std::move(classes), spec, head, targets);
}

absl::StatusOr<std::vector<double>> ReadLabelColumn(const Cells& cells, const v1::Head& head,
                                                    std::vector<std::string>& notes) {
  if (head.kind() == v1::Head::MULTILABEL) return ReadTags(cells, head, notes);
  if (!IsQuantity(head.kind())) return FindClasses(cells, head);
  return ReadQuantities(cells, ReadNumbersLike(cells, head.number_format()), head);
}

}  // namespace accrete
