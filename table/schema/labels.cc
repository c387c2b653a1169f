#include "table/schema/labels.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/text.h"
#include "table/schema/cells.h"
#include "table/schema/columns.h"

namespace accrete {
namespace {

constexpr size_t kMostClasses = 1000;
// Whole numbers with more different values than this are taken for a quantity.
constexpr size_t kMostNumberedClasses = 10;

// The first spelling of each different label, by its key.
using Spellings = std::map<absl::string_view, absl::string_view>;

double Sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void ScaleToMeanOne(std::vector<double>& weights) {
  // Dividing by the largest first keeps the sum finite. The floor keeps a weight positive as a
  // float.
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight = std::max(weight / largest, 1e-30);
  const double mean = Sum(weights) / static_cast<double>(weights.size());
  for (double& weight : weights) weight /= mean;
}

// Fills in everything but the labels.
absl::StatusOr<LabelledRows> SelectRows(const TextTable& text, size_t label,
                                        std::optional<size_t> weight) {
  LabelledRows selected;
  size_t unlabelled = 0;
  for (Row row = 0; row < text.rows(); ++row) {
    if (text.columns[label][row].empty()) {
      ++unlabelled;
      continue;
    }
    const double value = weight ? ParseNumber(text.columns[*weight][row]).value_or(kGap) : 1;
    if (!std::isfinite(value) || value < 0) {
      return BadInput(text.Place(row, *weight), ": a weight must be a number from 0 up, not ",
                      Quote(text.columns[*weight][row]));
    }
    if (value == 0) continue;
    selected.rows.push_back(row);
    selected.targets.weights.push_back(value);
  }
  if (selected.rows.empty()) {
    return BadInput("no row has a value in ", Quote(text.names[label]),
                    weight ? " and a weight above 0" : "");
  }
  ScaleToMeanOne(selected.targets.weights);
  if (unlabelled > 0)
    selected.notes.push_back(absl::StrCat("Skipped ", Count(unlabelled, "row"), " with no label."));
  if (const size_t weightless = text.rows() - unlabelled - selected.rows.size(); weightless > 0) {
    selected.notes.push_back(absl::StrCat("Skipped ", Count(weightless, "row"), " of weight 0."));
  }
  return selected;
}

absl::StatusOr<v1::Head::Kind> InferKind(const TextTable& text, size_t label, Rows rows,
                                         const Spellings& spellings) {
  if (spellings.size() == 2) return v1::Head::BINARY;
  const Census census = TakeCensus(text.columns[label], rows);
  if (census.IsNearlyNumeric() && spellings.size() > kMostNumberedClasses) {
    return BadInput(text.Place(census.first_text, label), ": the label looks numeric, but ",
                    Quote(text.columns[label][census.first_text]),
                    " is not a plain number; correct or empty the cell, or pass --task multiclass");
  }
  if (census.texts > 0 || census.numbers == 0) return v1::Head::MULTICLASS;
  bool whole = true;
  bool padded = false;
  for (const auto& [key, spelling] : spellings) {
    const double value = ParseNumber(key).value_or(0);
    whole &= value == std::floor(value);
    padded |= key.size() > 1 && key[0] == '0' && absl::ascii_isdigit(key[1]);
  }
  const bool repeats =
      spellings.size() <= kMostNumberedClasses && 2 * spellings.size() <= rows.size();
  return whole && (padded || repeats) ? v1::Head::MULTICLASS : v1::Head::REGRESSION;
}

absl::Status ListClasses(const Spellings& spellings, v1::Head& head) {
  if (head.kind() == v1::Head::BINARY && spellings.size() != 2) {
    return BadInput("a binary label needs 2 classes, but ", Quote(head.name()), " has ",
                    spellings.size(), "; leave out --task or pass --task multiclass");
  }
  if (spellings.size() > kMostClasses) {
    return BadInput("the label ", Quote(head.name()), " has ", spellings.size(),
                    " classes, and the limit is ", kMostClasses,
                    "; check --label, or merge the rare ones");
  }
  for (const auto& [key, spelling] : spellings) head.add_classes(std::string(spelling));
  // Numbered classes go by value, so that 10 follows 9.
  std::stable_sort(head.mutable_classes()->begin(), head.mutable_classes()->end(),
                   [](const std::string& left, const std::string& right) {
                     return ParseNumber(left) < ParseNumber(right);
                   });
  return absl::OkStatus();
}

absl::Status ConvertLabels(const TextTable& text, size_t label, const v1::Head& head,
                           LabelledRows& labelled) {
  std::map<absl::string_view, int> codes;
  for (int code = 0; code < head.classes_size(); ++code)
    codes[CategoryKey(head.classes(code))] = code;
  for (const Row row : labelled.rows) {
    const absl::string_view cell = text.columns[label][row];
    if (head.kind() == v1::Head::REGRESSION) {
      const double value = ParseNumber(cell).value_or(kGap);
      if (!std::isfinite(value)) {
        return BadInput(text.Place(row, label), ": a regression needs a finite number, not ",
                        Quote(cell), "; correct the cell, or empty it to skip the row");
      }
      labelled.targets.labels.push_back(value);
    } else if (const auto found = codes.find(CategoryKey(cell)); found != codes.end()) {
      labelled.targets.labels.push_back(found->second);
    } else {
      const std::vector<std::string> classes(head.classes().begin(), head.classes().end());
      return BadInput(text.Place(row, label), ": the model has no class ", Quote(cell),
                      "; the nearest are ", NearestNames(cell, classes),
                      ". Correct the cell, or empty it to skip the row");
    }
  }
  return absl::OkStatus();
}

absl::Status MeasurePrior(const Targets& targets, v1::Head& head) {
  const double total = Sum(targets.weights);
  if (head.kind() != v1::Head::REGRESSION) {
    auto& shares = *head.mutable_class_shares();
    shares.Resize(head.classes_size(), 0);
    for (size_t i = 0; i < targets.size(); ++i) {
      shares[static_cast<int>(targets.labels[i])] += targets.weights[i] / total;
    }
    return absl::OkStatus();
  }
  // The wider exponent keeps the squares of very large and very small labels.
  long double mean = 0;
  long double variance = 0;
  for (size_t i = 0; i < targets.size(); ++i)
    mean += targets.weights[i] / total * targets.labels[i];
  for (size_t i = 0; i < targets.size(); ++i) {
    variance +=
        targets.weights[i] / total * (targets.labels[i] - mean) * (targets.labels[i] - mean);
  }
  head.set_mean(static_cast<double>(mean));
  head.set_deviation(static_cast<double>(std::sqrt(variance)));
  if (head.deviation() > 0) return absl::OkStatus();
  return BadInput("the label ", Quote(head.name()), " never changes, so there is nothing to learn");
}

}  // namespace

absl::StatusOr<LabelledRows> LearnLabels(const TextTable& text, v1::Head& head) {
  ASSIGN_OR_RETURN(const size_t label, At("--label", text.Find(head.name())));
  std::optional<size_t> weight;
  if (!head.weight_column().empty()) {
    ASSIGN_OR_RETURN(weight, At("--weight", text.Find(head.weight_column())));
  }
  if (weight == label) return BadInput("--weight and --label name the same column");
  ASSIGN_OR_RETURN(LabelledRows labelled, SelectRows(text, label, weight));

  Spellings spellings;
  for (const Row row : labelled.rows) {
    spellings.emplace(CategoryKey(text.columns[label][row]), text.columns[label][row]);
    if (spellings.size() > kMostClasses && head.kind() == v1::Head::REGRESSION) break;
  }
  if (spellings.size() == 1) {
    return BadInput("the label ", Quote(head.name()), " is always ",
                    Quote(spellings.begin()->second),
                    ", so there is nothing to learn; add rows with other values");
  }
  if (head.kind() == v1::Head::AUTO) {
    ASSIGN_OR_RETURN(const v1::Head::Kind kind, InferKind(text, label, labelled.rows, spellings));
    head.set_kind(kind);
  }
  if (head.kind() != v1::Head::REGRESSION) RETURN_IF_ERROR(ListClasses(spellings, head));
  RETURN_IF_ERROR(ConvertLabels(text, label, head, labelled));
  RETURN_IF_ERROR(MeasurePrior(labelled.targets, head));
  return labelled;
}

absl::StatusOr<LabelledRows> ReadLabels(const TextTable& text, const v1::Head& head) {
  ASSIGN_OR_RETURN(const size_t label, text.Find(head.name()));
  const std::string& weight_name = head.weight_column();
  std::optional<size_t> weight;
  if (!weight_name.empty() && std::ranges::count(text.names, weight_name) > 0) {
    ASSIGN_OR_RETURN(weight, text.Find(weight_name));
  }
  ASSIGN_OR_RETURN(LabelledRows labelled, SelectRows(text, label, weight));
  if (!weight_name.empty()) {
    labelled.notes.push_back(weight ? absl::StrCat("Rows are weighted by ", Quote(weight_name), ".")
                                    : absl::StrCat("Rows count equally, as there is no column ",
                                                   Quote(weight_name), "."));
  }
  RETURN_IF_ERROR(ConvertLabels(text, label, head, labelled));
  return labelled;
}

}  // namespace accrete
