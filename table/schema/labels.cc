#include "table/schema/labels.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/numbers.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "proto/spec/resolve.h"
#include "table/heads.h"
#include "table/metric.h"
#include "table/schema/columns.h"
#include "table/schema/label_column.h"
#include "table/schema/number_column.h"
#include "table/tensor_labels.h"

namespace accrete {
namespace {

using Mark = std::optional<v1::NumberFormat::Mark>;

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
    if (last.empty() || text.HasWords(column)) continue;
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

// A head's column in one file.
struct LabelColumn {
  bool HasLabel(Row row) const {
    const absl::string_view cell = text.columns[place][row];
    if (head.kind() != v1::Head::MULTILABEL) return !cell.empty();
    return head.unknown().empty() || cell != head.unknown();
  }

  // The places among `rows` of those that have one, and those rows.
  std::pair<std::vector<Row>, std::vector<Row>> Select(Rows rows) const {
    std::pair<std::vector<Row>, std::vector<Row>> found;
    for (Row i = 0; i < rows.size(); ++i) {
      if (!HasLabel(rows[i])) continue;
      found.first.push_back(i);
      found.second.push_back(rows[i]);
    }
    return found;
  }

  const TextTable& text;
  size_t place;
  const v1::Head& head;
};

absl::Status HasNoLabel(const LabelColumn& label, bool is_weighted) {
  return BadInput(label.text.name(), " has no row with a value in ",
                  Quote(label.text.names[label.place]), is_weighted ? " and a weight above 0" : "");
}

// Fills in everything but the labels.
absl::StatusOr<LabelledRows> SelectRows(const std::vector<LabelColumn>& labels,
                                        std::optional<size_t> weight, Mark weight_mark) {
  const TextTable& text = labels.front().text;
  for (const LabelColumn& label : labels) {
    if (!LacksLabels(label.head.kind()) && text.HasWords(label.place)) {
      return BadInput(Quote(text.names[label.place]), " holds tensors, which cannot be labels; ",
                      "name another column, or pass --task reconstruction or next_step");
    }
  }
  if (weight) RETURN_IF_ERROR(At("--weight", text.CheckIsText(*weight)));
  std::vector<Row> labelled = RowRange(0, text.rows());
  std::erase_if(labelled, [&](Row row) {
    return std::ranges::none_of(labels, [&](const LabelColumn& one) { return one.HasLabel(row); });
  });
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
  if (selected.rows.empty()) return HasNoLabel(labels.front(), weight.has_value());
  ScaleToMeanOne(selected.targets.weights);
  const char* lack =
      LacksLabels(labels.front().head.kind()) ? " with nothing to predict." : " with no label.";
  for (const auto& [count, why] : {std::pair{text.rows() - labelled.size(), lack},
                                   {labelled.size() - selected.rows.size(), " of weight 0."}}) {
    if (count > 0)
      selected.notes.push_back(absl::StrCat(text.name(), ": Skipped ", Count(count, "row"), why));
  }
  return selected;
}

// Each head's labels, for the rows that have them.
struct PartLabels {
  std::vector<Row> places;
  std::vector<double> labels;
};

void JoinLabels(const v1::Head& head, const std::vector<PartLabels>& parts, Targets& targets) {
  targets.width = LabelWidth(head);
  targets.labels.assign(targets.weights.size() * targets.width, kGap);
  for (auto own = parts.begin(); const HeadPart& part : PartsOf(head)) {
    for (size_t i = 0; i < own->places.size(); ++i) {
      std::copy_n(&own->labels[i * part.labels.size], part.labels.size,
                  &targets.labels[own->places[i] * targets.width + part.labels.first]);
    }
    ++own;
  }
}

absl::Status ReadTensorLabels(const TextTable& text, const v1::Head& head, LabelledRows& labelled) {
  for (const HeadPart& part : PartsOf(head)) {
    if (!LacksLabels(part.head.kind())) continue;
    v1::Schema schema;
    *schema.add_columns() = part.head.tensor();
    ASSIGN_OR_RETURN(const Table table, ApplySchema(schema, text, labelled.rows));
    FillTensorLabels(part, table, /*field=*/0, labelled.targets);
  }
  return absl::OkStatus();
}

// What the spec alone says of it.
v1::Head OutlineHead(const v1::HeadSpec& spec, const v1::JobSpec& job) {
  v1::Head head;
  if (job.has_metric()) head.mutable_metric()->set_name(job.metric().name());
  head.set_name(spec.name());
  if (spec.column() != spec.name()) head.set_column(spec.column());
  head.set_kind(spec.task());
  head.set_weight_column(job.weight());
  if (spec.task() != v1::Head::MULTILABEL) return head;
  head.set_separators(spec.separators());
  head.set_unknown(spec.unknown());
  return head;
}

// Completes the metric and any threshold, now that the classes are known.
absl::Status SetGoal(const v1::JobSpec& spec, v1::Head& head, std::vector<std::string>& notes) {
  head.clear_metric();
  ASSIGN_OR_RETURN(const v1::Metric metric, At("--metric", MetricFor(spec.metric(), head)));
  if (metric.name() != MetricsOf(head).front().name()) *head.mutable_metric() = metric;
  const bool event_matters =
      DependsOnTheEvent(metric.name()) || HasMonotoneColumns(spec) || spec.has_threshold();
  if (head.kind() == v1::Head::BINARY && event_matters && !HeadsOf(spec).front().has_positive() &&
      head.class_shares(1) > 0.5) {
    notes.push_back(absl::StrCat("Warning: the event is ", Quote(head.classes(1)),
                                 ", the commoner class. If it should be ", Quote(head.classes(0)),
                                 ", name that with --positive."));
  }
  if (!spec.has_threshold()) return absl::OkStatus();
  return FixThreshold(spec.threshold(), head);
}

}  // namespace

absl::StatusOr<LabelledRows> LearnLabels(const TextTable& text, const v1::JobSpec& spec,
                                         v1::Head& head) {
  const std::vector<v1::HeadSpec> specs = HeadsOf(spec);
  Heads heads;
  std::vector<LabelColumn> columns;
  for (const v1::HeadSpec& one : specs) {
    ASSIGN_OR_RETURN(const size_t place,
                     At(spec.heads().empty() ? "--label" : "heads", text.Find(one.column())));
    columns.push_back({text, place, *heads.Add() = OutlineHead(one, spec)});
  }
  std::optional<size_t> weight;
  if (!spec.weight().empty()) {
    ASSIGN_OR_RETURN(weight, At("--weight", text.Find(spec.weight())));
  }
  ASSIGN_OR_RETURN(LabelledRows labelled,
                   SelectRows(columns, weight, GivenMark(SpecOf(spec, spec.weight()))));

  std::vector<PartLabels> parts;
  for (int h = 0; h < heads.size(); ++h) {
    auto [places, rows] = columns[h].Select(labelled.rows);
    if (rows.empty()) return HasNoLabel(columns[h], weight.has_value());
    Targets own;
    for (const Row place : places) own.weights.push_back(labelled.targets.weights[place]);
    if (LacksLabels(heads[h].kind())) {
      places.clear();
    } else {
      RETURN_IF_ERROR(LearnLabelColumn({text, columns[h].place, rows}, specs[h],
                                       SpecOf(spec, specs[h].column()), heads[h], own,
                                       labelled.notes));
    }
    if (heads.size() > 1) {
      heads[h].set_loss_weight(specs[h].loss_weight());
      heads[h].set_labelled_share(Sum(own.weights) / Sum(labelled.targets.weights));
    }
    parts.push_back({std::move(places), std::move(own.labels)});
  }
  if (heads.size() == 1) RETURN_IF_ERROR(SetGoal(spec, heads[0], labelled.notes));
  head = JoinHeads(heads);
  JoinLabels(head, parts, labelled.targets);
  return labelled;
}

absl::StatusOr<LabelledRows> ReadLabels(const TextTable& text, const v1::Head& head) {
  std::vector<LabelColumn> columns;
  for (const HeadPart& part : PartsOf(head)) {
    ASSIGN_OR_RETURN(const std::vector<size_t> place, text.Match({LabelColumnOf(part.head)}));
    columns.push_back({text, place.front(), part.head});
  }
  const std::string& weight_name = head.weight_column();
  std::optional<size_t> weight;
  if (const auto found = text.Match({weight_name}); !weight_name.empty() && found.ok())
    weight = found->front();
  ASSIGN_OR_RETURN(LabelledRows labelled, SelectRows(columns, weight, std::nullopt));
  if (!weight_name.empty()) {
    labelled.notes.push_back(absl::StrCat(
        text.name(),
        weight ? ": Rows are weighted by " : ": Rows count equally, as there is no column ",
        Quote(weight_name), "."));
  }

  RETURN_IF_ERROR(At(text.name(), CheckTensorLabelsFit(head, labelled.rows.size())));
  std::vector<PartLabels> parts;
  for (const LabelColumn& column : columns) {
    PartLabels& part = parts.emplace_back();
    auto [places, rows] = column.Select(labelled.rows);
    if (rows.empty() || LacksLabels(column.head.kind())) continue;
    part.places = std::move(places);
    ASSIGN_OR_RETURN(part.labels,
                     ReadLabelColumn({text, column.place, rows}, column.head, labelled.notes));
  }
  JoinLabels(head, parts, labelled.targets);
  RETURN_IF_ERROR(ReadTensorLabels(text, head, labelled));
  return labelled;
}

const v1::ColumnSpec& SpecOf(const v1::JobSpec& spec, const std::string& column) {
  const auto found = std::ranges::find(spec.columns(), column, &v1::ColumnSpec::name);
  return found == spec.columns().end() ? v1::ColumnSpec::default_instance() : *found;
}

}  // namespace accrete
