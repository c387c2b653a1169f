#include "proto/spec/metric.h"

#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/options.h"

namespace accrete {
namespace {

using Metric = v1::Metric;

absl::Status ParseLevel(absl::string_view text, v1::MetricSpec& metric) {
  const bool is_percent = absl::ConsumeSuffix(&text, "%");
  double level = 0;
  if (!absl::SimpleAtod(text, &level))
    return BadInput(Quote(text), " is not a share; write it like 0.8 or 80%");
  if (is_percent) level /= 100;
  metric.name() == Metric::LIFT ? metric.set_share(level) : metric.set_precision(level);
  return absl::OkStatus();
}

absl::Status ParseCosts(absl::string_view text, v1::MetricSpec& metric) {
  const std::set<std::string> outcomes = {"fp", "fn", "tp", "tn"};
  for (const absl::string_view entry : absl::StrSplit(text, ',')) {
    const std::pair<std::string, std::string> sides =
        absl::StrSplit(absl::StripAsciiWhitespace(entry), absl::MaxSplits('=', 1));
    const auto* field = v1::MetricSpec::descriptor()->FindFieldByName(sides.first);
    double cost = 0;
    if (!outcomes.contains(sides.first) || !absl::SimpleAtod(sides.second, &cost) ||
        v1::MetricSpec::GetReflection()->HasField(metric, field)) {
      return BadInput(Quote(entry), " is not the one cost of fp, fn, tp or tn; write costs like ",
                      "cost:fp=1,fn=20");
    }
    v1::MetricSpec::GetReflection()->SetDouble(&metric, field, cost);
  }
  return absl::OkStatus();
}

absl::Status CheckCosts(const v1::MetricSpec& metric) {
  if (metric.name() != Metric::COST)
    return RefuseOptions(metric, {"costs", "fp", "fn", "tp", "tn"}, "the metric is not cost");
  for (const v1::MetricSpec::Cost& cost : metric.costs()) {
    if (!cost.has_actual() || !cost.has_predicted() || !cost.has_cost())
      return BadInput("each of `costs` needs `actual`, `predicted` and `cost`");
  }
  if (!metric.costs().empty())
    return RefuseOptions(metric, {"fp", "fn", "tp", "tn"}, "`costs` takes its place");
  if (metric.has_fp() || metric.has_fn() || metric.has_tp() || metric.has_tn())
    return absl::OkStatus();
  return BadInput("cost needs the costs; write it like cost:fp=1,fn=20, or list `costs` in a spec");
}

}  // namespace

std::string NameOf(Metric::Name name) { return absl::AsciiStrToLower(Metric::Name_Name(name)); }

bool HigherIsBetter(const std::string& name) {
  for (const Metric::Name gain :
       {Metric::ACCURACY, Metric::BALANCED_ACCURACY, Metric::AUC, Metric::AVERAGE_PRECISION,
        Metric::F1, Metric::PRECISION, Metric::RECALL, Metric::RECALL_AT_PRECISION, Metric::LIFT,
        Metric::R2}) {
    if (name == NameOf(gain)) return true;
  }
  return false;
}

bool CanFitFor(Metric::Name name) {
  return name != Metric::PRECISION && name != Metric::RECALL && name != Metric::COVERAGE;
}

v1::Head::Kind KindFor(Metric::Name name) {
  if (name == Metric::RMSE || name == Metric::MAE || name == Metric::RMSLE || name == Metric::R2)
    return v1::Head::REGRESSION;
  if (name == Metric::POISSON_DEVIANCE) return v1::Head::POISSON;
  if (name == Metric::NLL) return v1::Head::NEXT_STEP;
  return name == Metric::PINBALL ? v1::Head::QUANTILE : v1::Head::AUTO;
}

absl::StatusOr<v1::MetricSpec> ParseMetric(const std::string& text) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(absl::AsciiStrToLower(text), absl::MaxSplits(':', 1));
  const auto& [word, options] = parts;
  Metric::Name name{};
  if (!Metric::Name_Parse(absl::AsciiStrToUpper(absl::StrReplaceAll(word, {{"-", "_"}})), &name)) {
    return BadInput("there is no metric ", Quote(word), "; the nearest are ",
                    NearestNames(word, Spellings(*Metric::Name_descriptor())));
  }
  v1::MetricSpec metric;
  metric.set_name(name);
  if (!options.empty()) {
    if (name != Metric::COST && name != Metric::LIFT && name != Metric::RECALL_AT_PRECISION)
      return BadInput(NameOf(name), " takes nothing after its name; leave out ", Quote(options));
    RETURN_IF_ERROR(name == Metric::COST ? ParseCosts(options, metric)
                                         : ParseLevel(options, metric));
  }
  RETURN_IF_ERROR(ResolveMetric(metric));
  return metric;
}

absl::Status ResolveMetric(v1::MetricSpec& metric) {
  RETURN_IF_ERROR(CheckRanges(metric));
  if (!metric.has_name()) return BadInput("it needs a `name`");
  if (metric.name() != Metric::RECALL_AT_PRECISION) {
    RETURN_IF_ERROR(RefuseOptions(metric, {"precision"}, "the metric is not recall_at_precision"));
  } else if (!metric.has_precision()) {
    return BadInput("recall_at_precision needs a precision; write it like recall_at_precision:0.8");
  }
  if (metric.name() != Metric::LIFT) {
    RETURN_IF_ERROR(RefuseOptions(metric, {"share"}, "the metric is not lift"));
  } else if (!metric.has_share()) {
    metric.set_share(0.1);
  }
  return CheckCosts(metric);
}

}  // namespace accrete
