#include "ensemble/onnx/heads.h"

#include <nlohmann/json.hpp>

#include "ensemble/model/answers.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/separable.h"
#include "table/heads.h"

namespace accrete::to_onnx {
namespace {

Tensor Chances(const v1::Head& head, const Tensor& logits) {
  const Tensor odds = logits + logits.graph->Constant(PriorLogits(head));
  if (head.kind() == v1::Head::MULTICLASS) return odds.Op("Softmax");
  return (head.kind() == v1::Head::BINARY ? Concat({odds.Op("Neg"), odds}) : odds).Op("Sigmoid");
}

// The place of the class that subnetworks/heads/decision.h picks.
Tensor Decide(const v1::Decision& decision, const Tensor& chances, int classes) {
  if (decision.has_threshold())
    return chances.Column(1).Op("GreaterOrEqual", decision.threshold()).As(Type::kInteger);
  Graph& graph = *chances.graph;
  Tensor merits = chances;
  if (!decision.costs().empty()) {
    Doubles gains;
    for (int actual = 0; actual < classes; ++actual) {
      for (int k = 0; k < classes; ++k)
        gains.push_back(decision.costs(actual * (classes + 1)) -
                        decision.costs(actual * classes + k));
    }
    merits = chances.Op("MatMul", {graph.Constant(gains, {classes, classes})});
  } else if (!decision.factors().empty()) {
    merits = chances * graph.Constant(ToDoubles(decision.factors())) +
             graph.Constant(ToDoubles(decision.offsets()));
  }
  return merits.Op("ArgMax", {}, {{"axis", 1}, {"keepdims", 0}});
}

void AddClasses(const v1::Head& head, const Tensor& logits, const std::string& prefix) {
  Graph& graph = *logits.graph;
  const Strings classes(head.classes().begin(), head.classes().end());
  const Tensor chances = Chances(head, logits);
  if (Decides(head)) {
    const Tensor place = Decide(head.decision(), chances, head.classes_size());
    graph.AddOutput(prefix + "prediction", graph.Constant(classes).Op("Gather", {place}),
                    Type::kString);
  } else {
    graph.AddOutput(prefix + "prediction", chances.Op("Greater", 0.5), Type::kBool,
                    head.classes_size());
  }
  graph.AddOutput(prefix + "probabilities", chances, Type::kDouble, head.classes_size());
  graph.AddMetadata(prefix + "classes", nlohmann::json(classes).dump());
}

void AddQuantiles(const v1::Head& head, const Tensor& logits, const std::string& prefix) {
  Graph& graph = *logits.graph;
  const Tensor crossing =
      logits * head.deviation() + graph.Constant(ToDoubles(head.prior_quantiles()));
  const Tensor sorted =
      graph.AddNode("TopK", {crossing, graph.Constant(Integers{head.levels_size()})},
                    {{"largest", 0}}, /*outputs=*/2);
  graph.AddOutput(prefix + "prediction", sorted.Column(MiddleQuantile(head)), Type::kDouble);
  graph.AddOutput(prefix + "quantiles", sorted, Type::kDouble, head.levels_size());
  graph.AddMetadata(prefix + "levels", nlohmann::json(ToDoubles(head.levels())).dump());
}

Tensor Quantity(const v1::Head& head, const Tensor& logit) {
  if (head.kind() == v1::Head::POISSON)
    return logit.Op("Min", kLargestPoissonLogit).Op("Exp") * head.mean();
  const Tensor value = logit * head.deviation() + head.mean();
  return FitsLog(head) ? value.Clip(0, kLargestLog).Op("Exp") + -1 : value;
}

}  // namespace

Tensor AddLink(const v1::Link& link, const v1::Head& head, const Tensor& outputs) {
  if (link.has_log()) {
    return (outputs.Op("Min", link.log().ceiling()).Op("Exp") + -1) *
           (head.mean() / head.deviation());
  }
  if (!link.has_shares()) return outputs;
  const v1::Link::Shares& own = link.shares();
  const Tensor priors = outputs.graph->Constant(
      ToDoubles(own.class_shares().empty() ? head.class_shares() : own.class_shares()));
  const bool is_binary = head.kind() == v1::Head::BINARY;
  const Tensor shares = (is_binary ? Concat({outputs.Op("Neg") + 1, outputs}) : outputs).Clip(0, 1);
  const Tensor logs = (shares / priors * (1 - own.smoothing()) + own.smoothing()).Op("Log");
  return is_binary ? logs.Columns(1, 1) - logs.Columns(0, 1) : logs;
}

void AddHead(const v1::Head& head, const Tensor& logits, const std::string& prefix) {
  if (!head.classes().empty()) {
    AddClasses(head, logits, prefix);
  } else if (head.kind() == v1::Head::QUANTILE) {
    AddQuantiles(head, logits, prefix);
  } else {
    logits.graph->AddOutput(prefix + "prediction", Quantity(head, logits.Column(0)), Type::kDouble);
  }
}

}  // namespace accrete::to_onnx
