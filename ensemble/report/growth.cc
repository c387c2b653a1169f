#include "ensemble/report/growth.h"

#include <nlohmann/json.hpp>

#include "ensemble/report/describe_recipe.h"

namespace accrete {
namespace {

using Json = nlohmann::json;

bool HasHeads(const v1::Evaluation& evaluation) {
  return !evaluation.scores().empty() &&
         evaluation.scores(0).head() != evaluation.scores().rbegin()->head();
}

Json CostJson(const v1::Cost& cost) {
  return {{"operations", cost.operations()}, {"bytes", cost.bytes()}, {"latency", cost.latency()}};
}

Json SubnetworkJson(const v1::SubnetworkReport& report) {
  return {{"name", report.name()},
          {"recipe", DescribeRecipe(report.builder())},
          {"headline", HeadlineJson(report.evaluation())},
          {"cost", CostJson(report.cost())},
          {"failure", report.failure()}};
}

Json CandidateJson(const v1::CandidateReport& report) {
  const bool is_weighed = report.failure().empty() || report.has_evaluation();
  return {{"name", report.name()},
          {"objective", is_weighed ? Json(report.objective()) : Json()},
          {"members", report.members_size()},
          {"won", report.included()},
          {"has_score", report.has_score()},
          {"failure", report.failure()}};
}

}  // namespace

Json HeadlineJson(const v1::Evaluation& evaluation) {
  if (evaluation.scores().empty()) return nullptr;
  if (HasHeads(evaluation)) return {{"metric", "loss"}, {"value", evaluation.loss()}};
  return {{"metric", evaluation.scores(0).metric()}, {"value", evaluation.scores(0).value()}};
}

Json IterationJson(const v1::IterationReport& iteration) {
  Json subnetworks = Json::array();
  for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
    if (!report.skipped()) subnetworks.push_back(SubnetworkJson(report));
  }
  Json candidates = Json::array();
  for (const v1::CandidateReport& report : iteration.candidates())
    candidates.push_back(CandidateJson(report));
  return {{"iteration", iteration.iteration()},
          {"subnetworks", std::move(subnetworks)},
          {"candidates", std::move(candidates)}};
}

Json EnsembleJson(const v1::CandidateReport& winner) {
  Json members = Json::array();
  for (const v1::CandidateReport::Member& member : winner.members())
    members.push_back({{"name", member.name()}, {"weight", member.weight()}});
  const auto& weighing = winner.ensembler().complexity_regularized();
  return {{"members", std::move(members)},
          {"cost", CostJson(winner.cost())},
          {"has_norms", HasHeads(winner.evaluation()) || weighing.weights() != weighing.SCALAR}};
}

}  // namespace accrete
