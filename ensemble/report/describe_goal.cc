#include "ensemble/report/describe_goal.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "ensemble/model/model_file.h"
#include "proto/spec/metric.h"

namespace accrete {
namespace {

std::string DescribeOrigin(const v1::Head& head) {
  if (head.decision().is_fixed()) return ", as given";
  if (!head.decision().has_threshold()) return "";
  const v1::Metric::Name name = head.metric().name();
  return absl::StrCat(", tuned on held-out rows for ", name == v1::Metric::AUC ? "balanced_accuracy"
                                                       : name == v1::Metric::AVERAGE_PRECISION
                                                           ? "f1"
                                                           : NameOf(name));
}

std::string DescribeDecision(const v1::Head& head) {
  const v1::Decision& decision = head.decision();
  if (head.kind() == v1::Head::BINARY) {
    return absl::StrCat("It predicts ", Quote(head.classes(1)), " from a threshold of ",
                        ExactNumber(decision.has_threshold() ? decision.threshold() : 0.5),
                        DescribeOrigin(head), ".\n");
  }
  if (!decision.costs().empty()) return "It predicts the class of least expected cost.\n";
  if (decision.factors().empty()) return "";
  return "It predicts the class that stands to raise that most, which need not be the likeliest.\n";
}

std::string DescribeConstraints(const v1::Manifest& manifest) {
  std::vector<std::string> constraints;
  for (const v1::Column& column : manifest.schema().columns()) {
    if (column.monotone() == v1::Column::FREE) continue;
    constraints.push_back(
        absl::StrCat("never ", column.monotone() == v1::Column::INCREASING ? "falls" : "rises",
                     " as ", Quote(column.name()), " rises"));
  }
  if (constraints.empty()) return "";
  const v1::Head& head = manifest.heads(0);
  const bool has_event = manifest.heads_size() == 1 && head.kind() == v1::Head::BINARY;
  return absl::StrCat(
      has_event ? "The probability of " + Quote(head.classes(1)) : "Each prediction", " ",
      absl::StrJoin(constraints, ", and "), ".\n");
}

std::string DescribeFeaturizer(const v1::JobSpec& spec) {
  if (!spec.has_featurizer()) return "";
  const v1::FeaturizerSpec& source = spec.featurizer();
  return absl::StrCat(
      "Its nets start from a ", source.fine_tune() ? "fine-tuned" : "frozen", " featurizer, from ",
      source.has_layer() ? "the layer " + Quote(source.layer()) + " of " : "",
      Printable(source.model()), ". Rows that trained that model flatter this one.\n");
}

}  // namespace

std::string DescribeMetric(const v1::Metric& metric) {
  std::string name = NameOf(metric.name());
  if (metric.level() > 0) return absl::StrCat(name, ":", metric.level());
  if (metric.costs_size() != 4) return name;
  return absl::StrCat(name, ":fp=", metric.costs(1), ",fn=", metric.costs(2),
                      metric.costs(3) == 0 ? "" : absl::StrCat(",tp=", metric.costs(3)),
                      metric.costs(0) == 0 ? "" : absl::StrCat(",tn=", metric.costs(0)));
}

std::string DescribeGoal(const v1::Manifest& manifest) {
  std::string text;
  for (const v1::Head& head : manifest.heads()) {
    if (head.has_metric())
      absl::StrAppend(&text, "Fitted for ", DescribeMetric(head.metric()), ".\n");
    text += DescribeDecision(head);
  }
  const auto& scores = Winner(*manifest.iterations().rbegin())->evaluation().scores();
  const auto recall = std::ranges::find(scores, NameOf(v1::Metric::RECALL), &v1::Score::metric);
  if (manifest.heads(0).metric().name() == v1::Metric::RECALL_AT_PRECISION &&
      recall != scores.end() && std::min(recall->value(), scores[0].value()) < 0.01) {
    text += "Warning: at that precision it finds next to none of the events; ask for less.\n";
  }
  return text + DescribeConstraints(manifest) + DescribeFeaturizer(manifest.spec());
}

std::string DescribeSampling(const v1::Head& head, const v1::Split& split) {
  if (!split.has_rare_events()) return "";
  return absl::StrCat(
      "\nNearly all rows are ", Quote(head.classes(split.rare_events().common_class())),
      ", so that class may be sampled. Probabilities and scores keep the true rate.");
}

}  // namespace accrete
