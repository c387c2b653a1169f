#include "table/metric.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/metric.h"
#include "table/heads.h"
#include "table/schema/categories.h"

namespace accrete {
namespace {

using Metric = v1::Metric;

// The head's own loss comes first.
std::vector<Metric::Name> UsualNames(v1::Head::Kind kind) {
  switch (kind) {
    case v1::Head::BINARY:
      return {Metric::LOG_LOSS,          Metric::ACCURACY, Metric::AUC,
              Metric::AVERAGE_PRECISION, Metric::F1,       Metric::BALANCED_ACCURACY,
              Metric::PRECISION,         Metric::RECALL};
    case v1::Head::MULTICLASS:
      return {Metric::LOG_LOSS,          Metric::ACCURACY, Metric::AUC,
              Metric::AVERAGE_PRECISION, Metric::F1,       Metric::BALANCED_ACCURACY};
    case v1::Head::MULTILABEL:
      return {Metric::LOG_LOSS, Metric::ACCURACY, Metric::AUC, Metric::AVERAGE_PRECISION,
              Metric::F1};
    case v1::Head::POISSON:
      return {Metric::POISSON_DEVIANCE, Metric::RMSE, Metric::MAE, Metric::R2, Metric::RMSLE};
    case v1::Head::QUANTILE:
      return {Metric::PINBALL, Metric::COVERAGE};
    case v1::Head::RECONSTRUCTION:
      return {Metric::RMSE};
    case v1::Head::NEXT_STEP:
      return {Metric::NLL, Metric::RMSE};
    default:
      return {Metric::RMSE, Metric::MAE, Metric::R2, Metric::RMSLE};
  }
}

// With those that need more than a name.
std::vector<Metric::Name> AllNames(const v1::Head& head) {
  std::vector<Metric::Name> names = UsualNames(head.kind());
  if (head.kind() == v1::Head::BINARY)
    names.insert(names.end(), {Metric::RECALL_AT_PRECISION, Metric::LIFT});
  if (Decides(head)) names.push_back(Metric::COST);
  return names;
}

absl::Status RefuseName(Metric::Name name, const v1::Head& head) {
  std::vector<std::string> names;
  for (const Metric::Name other : AllNames(head)) {
    if (CanFitFor(other)) names.push_back(NameOf(other));
  }
  return BadInput("the ", absl::AsciiStrToLower(v1::Head::Kind_Name(head.kind())), " label ",
                  Quote(LabelColumnOf(head)), " has no metric ", NameOf(name), "; choose one of ",
                  absl::StrJoin(names, ", "), ", or fit it as another --task");
}

absl::Status ListCosts(const v1::MetricSpec& spec, const v1::Head& head, Metric& metric) {
  const int classes = head.classes_size();
  for (int entry = 0; entry < classes * classes; ++entry)
    metric.add_costs(entry / classes == entry % classes ? 0 : 1);
  if (spec.costs().empty()) {
    if (head.kind() != v1::Head::BINARY)
      return BadInput("fp and fn are for two classes; list the metric's `costs` in a spec");
    metric.set_costs(0, spec.tn());
    if (spec.has_fp()) metric.set_costs(1, spec.fp());
    if (spec.has_fn()) metric.set_costs(2, spec.fn());
    metric.set_costs(3, spec.tp());
  }
  std::set<int> listed;
  for (const v1::MetricSpec::Cost& cost : spec.costs()) {
    ASSIGN_OR_RETURN(const int actual, At("costs", FindClass(head, cost.actual())));
    ASSIGN_OR_RETURN(const int predicted, At("costs", FindClass(head, cost.predicted())));
    if (!listed.insert(actual * classes + predicted).second) {
      return BadInput("`costs` lists ", Quote(cost.actual()), " predicted as ",
                      Quote(cost.predicted()), " twice; keep one");
    }
    metric.set_costs(actual * classes + predicted, cost.cost());
  }
  return absl::OkStatus();
}

// Gains that were written as costs would have the model make mistakes on purpose.
absl::Status CheckCosts(const Metric& metric, const v1::Head& head) {
  const int classes = head.classes_size();
  for (int actual = 0; actual < classes; ++actual) {
    const auto row = metric.costs().begin() + ptrdiff_t{actual} * classes;
    const auto [least, most] = std::minmax_element(row, row + classes);
    if (row[actual] > *least || row[actual] == *most) {
      return BadInput("a mistake about a row of ", Quote(head.classes(actual)),
                      " must cost more than the right decision; write gains as negative costs");
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Metric> MetricsOf(const v1::Head& head) {
  std::vector<Metric> metrics;
  if (head.has_metric()) metrics.push_back(head.metric());
  for (const Metric::Name name : UsualNames(head.kind())) {
    if (name != head.metric().name()) metrics.emplace_back().set_name(name);
  }
  return metrics;
}

bool Applies(const Metric& metric, const v1::Head& head) {
  const int64_t classes = head.classes_size();
  return std::ranges::count(AllNames(head), metric.name()) > 0 &&
         metric.costs_size() == (metric.name() == Metric::COST ? classes * classes : 0);
}

bool DependsOnTheEvent(Metric::Name name) {
  return name != Metric::LOG_LOSS && name != Metric::ACCURACY && name != Metric::AUC &&
         name != Metric::BALANCED_ACCURACY;
}

absl::Status FixThreshold(double threshold, v1::Head& head) {
  if (head.kind() != v1::Head::BINARY) {
    return BadInput("--threshold needs one binary label, which ", Quote(head.name()),
                    " is not; leave it out");
  }
  if (!(threshold >= 0 && threshold <= 1))
    return BadInput("--threshold is a probability, so it must be from 0 to 1");
  head.mutable_decision()->set_threshold(threshold);
  head.mutable_decision()->set_is_fixed(true);
  return absl::OkStatus();
}

absl::StatusOr<Metric> MetricFor(const v1::MetricSpec& spec, const v1::Head& head) {
  Metric metric;
  metric.set_name(spec.name() == Metric::DEFAULT ? UsualNames(head.kind()).front() : spec.name());
  if (std::ranges::count(AllNames(head), metric.name()) == 0) return RefuseName(spec.name(), head);
  metric.set_level(spec.name() == Metric::LIFT ? spec.share() : spec.precision());
  if (spec.name() != Metric::COST) return metric;
  RETURN_IF_ERROR(ListCosts(spec, head, metric));
  RETURN_IF_ERROR(CheckCosts(metric, head));
  return metric;
}

}  // namespace accrete
