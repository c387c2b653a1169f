#include <algorithm>
#include <set>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "proto/spec/metric.h"
#include "proto/spec/options.h"
#include "proto/spec/parts.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

constexpr int kMostHeads = 64;
constexpr int kMostQuantiles = 99;

absl::Status CheckHead(const v1::HeadSpec& head, bool is_alone) {
  if (head.name().empty()) return BadInput("it needs a `name`, which by default is its column's");
  if (is_alone) RETURN_IF_ERROR(RefuseOptions(head, {"loss_weight"}, "there is no other head"));
  if (head.task() != v1::Head::QUANTILE)
    RETURN_IF_ERROR(RefuseOptions(head, {"quantiles"}, "its `task` is not quantile"));
  if (head.task() != v1::Head::MULTILABEL)
    RETURN_IF_ERROR(RefuseOptions(head, {"separators", "unknown"}, "its `task` is not multilabel"));
  if (head.task() != v1::Head::REGRESSION)
    RETURN_IF_ERROR(RefuseOptions(head, {"standardize"}, "its `task` is not regression"));
  if (head.separators().empty() ||
      std::ranges::any_of(head.separators(), [](char letter) { return (letter & 0x80) != 0; })) {
    return BadInput("`separators` needs one or more ASCII characters");
  }
  if (head.quantiles_size() > kMostQuantiles ||
      std::ranges::adjacent_find(head.quantiles(), std::greater_equal()) != head.quantiles().end())
    return BadInput("`quantiles` must be at most ", kMostQuantiles, " levels in ascending order");
  return absl::OkStatus();
}

absl::Status ResolveGoal(v1::JobSpec& spec) {
  if (spec.heads_size() > 1 && (spec.has_metric() || spec.has_threshold())) {
    return BadInput(
        "--metric and --threshold are for a job with one head; for several, a spec's "
        "`selection.evaluator` picks by one head's metric");
  }
  if (!spec.has_metric()) return absl::OkStatus();
  RETURN_IF_ERROR(At("metric", ResolveMetric(*spec.mutable_metric())));
  if (CanFitFor(spec.metric().name())) return absl::OkStatus();
  return BadInput("a model can have perfect ", NameOf(spec.metric().name()),
                  " and be of no use; fit for ",
                  spec.metric().name() == v1::Metric::COVERAGE
                      ? "pinball"
                      : "f1, recall_at_precision:0.8 or cost:fp=1,fn=20");
}

absl::Status CheckHeadList(const v1::JobSpec& spec) {
  if (spec.heads().empty()) {
    return spec.label().empty() ? BadInput("name the column to predict with --label")
                                : absl::OkStatus();
  }
  if (spec.has_label() || spec.has_task() || spec.has_positive()) {
    return BadInput(
        "the spec's `heads` take the place of --label, --task and --positive; leave those out");
  }
  if (spec.heads_size() > kMostHeads)
    return BadInput("there are ", spec.heads_size(), " heads, and the limit is ", kMostHeads);
  std::set<std::string> names;
  for (int i = 0; i < spec.heads_size(); ++i) {
    const v1::HeadSpec& head = spec.heads(i);
    RETURN_IF_ERROR(At(absl::StrCat("heads[", i, "]"), CheckHead(head, spec.heads_size() == 1)));
    if (!names.insert(head.name()).second)
      return BadInput("two heads are named ", Quote(head.name()),
                      "; rename one, and give `column`");
  }
  return absl::OkStatus();
}

bool GivesAnInput(const v1::HeadSpec& head) {
  return head.task() == v1::Head::RECONSTRUCTION || head.task() == v1::Head::NEXT_STEP;
}

absl::Status CheckWithoutLabels(const v1::HeadSpec& head, const v1::JobSpec& spec) {
  const bool has_given_members =
      !spec.foreign_members().empty() ||
      std::ranges::any_of(BuildersOf(spec), &v1::Builder::has_predictions);
  for (const auto& [is_used, option] : {std::pair{head.has_positive(), "--positive"},
                                        {HasMonotoneColumns(spec), "--monotone"},
                                        // They would let a step's forecast read later steps.
                                        {WeighsLastLayers(spec), "matrix weights"},
                                        {spec.user_metrics(), "metrics of your own"},
                                        {has_given_members, "members that are not trained here"}}) {
    if (is_used)
      return BadInput("the head ", Quote(head.name()), " has no labels, so go without ", option);
  }
  return absl::OkStatus();
}

// Lists that all have one length could pass for vectors.
void DeclareSequence(const std::string& name, v1::JobSpec& spec) {
  auto& columns = *spec.mutable_columns();
  const auto found = std::ranges::find(columns, name, &v1::ColumnSpec::name);
  v1::ColumnSpec& column = found == columns.end() ? *columns.Add() : *found;
  column.set_name(name);
  if (!column.has_type()) column.set_type(v1::Column::SEQUENCE);
}

}  // namespace

absl::Status ResolveHeads(v1::JobSpec& spec) {
  RETURN_IF_ERROR(ResolveGoal(spec));
  RETURN_IF_ERROR(CheckHeadList(spec));
  for (const v1::HeadSpec& head : HeadsOf(spec)) {
    if (GivesAnInput(head)) RETURN_IF_ERROR(CheckWithoutLabels(head, spec));
    if (head.task() == v1::Head::NEXT_STEP) DeclareSequence(head.column(), spec);
  }
  return absl::OkStatus();
}

std::vector<v1::HeadSpec> HeadsOf(const v1::JobSpec& spec) {
  std::vector<v1::HeadSpec> heads(spec.heads().begin(), spec.heads().end());
  if (heads.empty()) {
    heads.emplace_back().set_name(spec.label());
    heads.back().set_task(spec.task());
    if (spec.has_positive()) heads.back().set_positive(spec.positive());
  }
  for (v1::HeadSpec& head : heads) {
    if (!head.has_column()) head.set_column(head.name());
    if (head.task() == v1::Head::AUTO) head.set_task(KindFor(spec.metric().name()));
    if (head.task() != v1::Head::QUANTILE || !head.quantiles().empty()) continue;
    for (const double level : {0.1, 0.5, 0.9}) head.add_quantiles(level);
  }
  return heads;
}

std::vector<std::string> LabelColumns(const v1::JobSpec& spec) {
  std::vector<std::string> columns;
  for (const v1::HeadSpec& head : HeadsOf(spec)) {
    if (!GivesAnInput(head)) columns.push_back(head.column());
  }
  return columns;
}

}  // namespace accrete
