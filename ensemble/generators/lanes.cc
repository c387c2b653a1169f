#include "ensemble/generators/lanes.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ensemble/generators/cnn.h"
#include "ensemble/generators/family.h"
#include "ensemble/generators/forecast.h"
#include "ensemble/generators/portfolio.h"
#include "table/tensor.h"

namespace accrete {
namespace {

constexpr int kOpeningIterations = 2;
// Either lane may yet turn out to matter.
constexpr double kLeastShare = 0.2;

// The portfolio's nets are those that name their columns.
bool IsOfCnnLane(const v1::Builder& builder) {
  return builder.has_net() && builder.columns().empty();
}

TableShape WithoutPositions(TableShape shape) {
  auto& columns = *shape.schema.mutable_columns();
  columns.erase(std::remove_if(columns.begin(), columns.end(), HasPositions), columns.end());
  return shape;
}

// Nets are to start from the job's featurizer, which is the other lane's business.
v1::JobSpec ForPortfolio(v1::JobSpec spec) {
  if (spec.has_featurizer())
    spec.mutable_generator()->mutable_portfolio()->add_without(v1::GeneratorSpec::Portfolio::NETS);
  return spec;
}

// What one of the two generators knows of the search.
class Lane {
 public:
  Lane(const SearchHistory& whole, bool is_for_cnns)
      : whole_(whole), shape_(is_for_cnns ? whole.shape : WithoutPositions(whole.shape)) {
    for (const v1::IterationReport& iteration : whole.reports) {
      v1::IterationReport& own = reports_.emplace_back();
      for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
        if (IsOfCnnLane(report.builder()) != is_for_cnns) continue;
        *own.add_subnetworks() = report;
        if (whole.budget) seconds_ += SecondsSpent(whole, report) / whole.budget->slots;
      }
    }
    for (const v1::Builder& builder : whole.unreported) {
      if (IsOfCnnLane(builder) == is_for_cnns) unreported_.push_back(builder);
    }
    for (int i = 0; whole.incumbent != nullptr && i < whole.incumbent->members_size(); ++i) {
      const v1::CandidateReport::Member& member = whole.incumbent->members(i);
      if (IsOfCnnLane(whole.Find(member.name()).builder()) == is_for_cnns)
        weight_ += std::abs(member.weight());
    }
  }

  double weight() const { return weight_; }
  // On all slots.
  double seconds() const { return seconds_; }

  // As if the job had only this share of its limit, and that many seconds left at most.
  template <typename Generate>
  Proposal Propose(const v1::JobSpec& spec, Generate generate, double share,
                   double most_left) const {
    SearchHistory history{shape_,        whole_.seed,   reports_,         whole_.incumbent,
                          whole_.budget, whole_.bounds, whole_.iteration, unreported_};
    if (history.budget) {
      history.budget->seconds_total *= share;
      history.budget->seconds_left = std::min(history.budget->seconds_left, most_left);
    }
    Proposal proposal = generate(spec, history);
    proposal.time_share *= share;
    return proposal;
  }

  void NameColumns(Proposal& proposal) const {
    for (auto& [builder, give_up_loss] : proposal.entries) {
      if (!builder.has_net() || !builder.columns().empty()) continue;
      for (const v1::Column& column : shape_.schema.columns()) {
        if (!column.is_reserved()) builder.add_columns(column.name());
      }
    }
  }

 private:
  const SearchHistory& whole_;
  TableShape shape_;
  std::vector<v1::IterationReport> reports_;
  std::vector<v1::Builder> unreported_;
  double seconds_ = 0;
  double weight_ = 0;
};

}  // namespace

bool HasTwoLanes(const v1::JobSpec& spec, const TableShape& shape) {
  if (!spec.generator().has_portfolio() || !GrowsCnns(spec, shape) ||
      HasPartWithoutLabels(shape.head))
    return false;
  const TableShape rest = WithoutPositions(shape);
  return !std::ranges::all_of(rest.schema.columns(), &v1::Column::is_reserved) &&
         !SurveyFamilies(ForPortfolio(spec), {rest}).empty();
}

Proposal ProposeInLanes(const v1::JobSpec& spec, const SearchHistory& history) {
  const Lane cnns(history, /*is_for_cnns=*/true);
  const Lane flat(history, /*is_for_cnns=*/false);
  const auto propose_flat = [&](double share, double most_left) {
    Proposal proposal = flat.Propose(ForPortfolio(spec), ProposePortfolio, share, most_left);
    flat.NameColumns(proposal);
    return proposal;
  };
  if (!history.budget || history.iteration < kOpeningIterations) {
    const double half = history.budget ? history.budget->seconds_left / 2 : 0;
    Proposal both = propose_flat(0.5, half);
    const Proposal more = cnns.Propose(spec, ProposeCnns, 1, half);
    both.entries.insert(both.entries.end(), more.entries.begin(), more.entries.end());
    both.time_share += more.time_share;
    return both;
  }

  const double weight = cnns.weight() + flat.weight();
  const double share =
      std::clamp(weight > 0 ? cnns.weight() / weight : 0.5, kLeastShare, 1 - kLeastShare);
  const double left = history.budget->seconds_left;
  const double all = cnns.seconds() + flat.seconds() + left;
  const double due_to_cnns = std::clamp(share * all - cnns.seconds(), 0.0, left);
  // The portfolio goes on in small steps, so the CNNs take theirs when it would otherwise be too
  // late.
  if (due_to_cnns > (left - due_to_cnns) / 2)
    return cnns.Propose(spec, ProposeCnns, 1, due_to_cnns);
  return propose_flat(1 - share, left - due_to_cnns);
}

}  // namespace accrete
