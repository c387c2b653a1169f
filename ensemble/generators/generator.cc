#include "ensemble/generators/generator.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "ensemble/generators/cnn.h"
#include "ensemble/generators/lanes.h"
#include "ensemble/generators/portfolio.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

Proposal ProposeSimpleDnn(const v1::GeneratorSpec::SimpleDnn& options,
                          const SearchHistory& history) {
  int depth = options.initial_layers();
  if (const auto members = history.MemberReports(); !members.empty())
    depth = members.back()->builder().net().hidden_size();
  Proposal proposal;
  for (const int layers : {depth, depth + 1}) {
    v1::Builder builder;
    builder.set_name(layers == 0 ? "linear" : absl::StrCat(layers, "_layer_dnn"));
    *builder.mutable_net() = options.net();
    builder.mutable_net()->mutable_hidden()->Resize(layers, options.width());
    proposal.entries.push_back({ResolveBuilder(builder)});
  }
  return proposal;
}

Proposal Generate(const v1::JobSpec& spec, const SearchHistory& history,
                  const std::vector<v1::Builder>& given) {
  Proposal proposal;
  for (const v1::Builder& builder : given) proposal.entries.push_back({builder});
  for (const v1::Builder& builder : spec.recipe()) {
    if (builder.first_iteration() == history.iteration) proposal.entries.push_back({builder});
  }
  const v1::GeneratorSpec& generator = spec.generator();
  if (!proposal.entries.empty() || generator.has_user()) return proposal;
  if (generator.has_simple_dnn()) return ProposeSimpleDnn(generator.simple_dnn(), history);
  if (HasTwoLanes(spec, history.shape)) return ProposeInLanes(spec, history);
  if (GrowsCnns(spec, history.shape)) return ProposeCnns(spec, history);
  if (!generator.has_pool()) return ProposePortfolio(spec, history);
  for (const v1::Builder& builder : generator.pool().builders()) {
    if (IsProposedIn(builder, history.iteration)) proposal.entries.push_back({builder});
  }
  return proposal;
}

}  // namespace

const v1::SubnetworkReport& SearchHistory::Find(const std::string& name) const {
  for (const v1::IterationReport& report : reports) {
    for (const v1::SubnetworkReport& subnetwork : report.subnetworks()) {
      if (subnetwork.name() == name) return subnetwork;
    }
  }
  return v1::SubnetworkReport::default_instance();
}

std::vector<const v1::SubnetworkReport*> SearchHistory::MemberReports() const {
  std::vector<const v1::SubnetworkReport*> members;
  for (int i = 0; incumbent != nullptr && i < incumbent->members_size(); ++i)
    members.push_back(&Find(incumbent->members(i).name()));
  return members;
}

Estimate SearchHistory::RoomFor(const v1::Builder& builder, double seconds) const {
  constexpr double kLargestMemberShare = 0.4;
  const v1::Cost featurizer = CostOfFeaturizer(shape.FeaturizerOf(builder));
  const auto room = [&](double bound, double of_featurizer) {
    const double fixed = shape.folds() * of_featurizer;
    return bound > 0 ? fixed + kLargestMemberShare * (bound - fixed) : HUGE_VAL;
  };
  return {seconds,
          room(static_cast<double>(bounds.bytes()), static_cast<double>(featurizer.bytes())),
          room(bounds.latency(), featurizer.latency())};
}

void KeepBest(const v1::SubnetworkReport& report, const v1::SubnetworkReport*& best) {
  if (report.failure().empty() &&
      (best == nullptr || report.evaluation().loss() < best->evaluation().loss())) {
    best = &report;
  }
}

Proposal Propose(const v1::JobSpec& spec, const SearchHistory& history,
                 const std::vector<v1::Builder>& given) {
  Proposal proposal = Generate(spec, history, given);
  if (history.iteration > 0) return proposal;
  // They go first, so that theirs are the names that stay as they are.
  for (const std::string& name : spec.foreign_members()) {
    v1::Builder builder;
    builder.set_name(name);
    builder.mutable_predictions();
    proposal.entries.insert(proposal.entries.begin(), {ResolveBuilder(builder)});
  }
  return proposal;
}

}  // namespace accrete
