#include "ensemble/generators/cnn.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ensemble/generators/cnn_design.h"
#include "ensemble/generators/forecast.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

// Of the job's time, for the iterations that compare designs. Later ones may take nearly all the
// rest.
constexpr std::array kTrialShares = {0.06, 0.1};
constexpr double kShareOfTheRest = 0.92;
// Tasks may take this many times their forecast before they are cut short.
constexpr double kSlack = 1.5;
constexpr double kMostBatchBytes = 1e9;
constexpr int kMostEpochs = 100;
// Below this, whole epochs would leave much of the time unused.
constexpr int kEpochsToRound = 20;

// Puts one iteration together. All times are seconds on one core.
class Planner {
 public:
  Planner(const v1::JobSpec& spec, const SearchHistory& history)
      : spec_(spec),
        history_(history),
        shape_(history.shape),
        forecast_(history),
        slots_(history.budget ? history.budget->slots : 2),
        // Without a limit, the search is planned as if it had a few minutes.
        total_(history.budget ? slots_ * history.budget->seconds_total
                              : 20 + 0.01 * shape_.training_rows() * shape_.folds()),
        left_(history.budget ? slots_ * history.budget->seconds_left : total_ / 2) {
    for (const v1::IterationReport& iteration : history.reports) {
      for (const v1::SubnetworkReport& report : iteration.subnetworks()) Read(report);
    }
    for (const v1::Builder& builder : history.unreported)
      tried_.push_back(CnnDesign::Of(builder, shape_));
  }

  Proposal Plan() && {
    const bool is_trial = history_.iteration < std::ssize(kTrialShares);
    double room = std::min(is_trial ? kTrialShares[history_.iteration] * total_ : HUGE_VAL,
                           kShareOfTheRest * left_);
    const std::vector<CnnDesign> designs = ChooseDesigns(is_trial);
    const auto count = static_cast<double>(designs.size());
    // A task cannot spread over several slots.
    room = std::min(room / count, room / slots_ * shape_.folds());
    for (const CnnDesign& design : designs) Add(Largest(design, room));
    proposal_.time_share = std::max(kSlack * std::max(planned_, slots_ * longest_) / total_, 0.05);
    return std::move(proposal_);
  }

 private:
  void Read(const v1::SubnetworkReport& report) {
    if (!report.builder().has_net()) return;
    tried_.push_back(CnnDesign::Of(report.builder(), shape_));
    KeepBest(report, best_);
  }

  // As many as fill the slots. The best so far comes first, and then the untried ones near it.
  std::vector<CnnDesign> ChooseDesigns(bool is_trial) const {
    constexpr int kMostBuilders = 16;
    const int filling = std::min((slots_ + shape_.folds() - 1) / shape_.folds(), kMostBuilders);
    std::vector<CnnDesign> designs = FirstDesigns(spec_, shape_);
    if (best_ != nullptr) designs = {CnnDesign::Of(best_->builder(), shape_)};
    const size_t count =
        std::max<size_t>({designs.size(), is_trial ? 2U : 1U, static_cast<size_t>(filling)});
    std::vector<CnnDesign> near = DesignsNear(designs.front(), spec_, shape_);
    // Flips cost a small net, and pay in a long training. So the first of them is not judged by a
    // trial.
    const bool keeps_first = !is_trial && history_.iteration == std::ssize(kTrialShares);
    if (!near.empty()) {
      std::stable_partition(
          near.begin() + (keeps_first ? 1 : 0), near.end(),
          [&](const CnnDesign& one) { return std::ranges::count(tried_, one) == 0; });
    }
    // With one task at a time, the others would never get a turn.
    if (count == 1 && !keeps_first && history_.iteration % 2 == 1 && !near.empty())
      return {near.front()};
    designs.insert(designs.end(), near.begin(), near.end());
    designs.resize(count, designs.front());
    return designs;
  }

  // A larger net is better only if it sees more examples too.
  int FewestEpochs(int size) const {
    const double examples = 25'000 * std::pow(1.8, size);
    return static_cast<int>(std::clamp(examples / shape_.training_rows(), 1.0, 12.0 + 6 * size));
  }

  bool Fits(const v1::Builder& builder, double seconds = HUGE_VAL) const {
    const Estimate cost = forecast_.AllFolds(builder);
    const Estimate room = history_.RoomFor(builder, seconds);
    return cost.seconds <= room.seconds && cost.bytes <= room.bytes &&
           cost.latency <= room.latency && EstimateBatchMemory(builder, shape_) <= kMostBatchBytes;
  }

  // Where the bounds admit not even the smallest, it gives up its convolutions, and then its hidden
  // layer. A head without labels needs both.
  v1::Builder Make(const CnnDesign& design, int size, int epochs) const {
    v1::Builder builder = MakeCnn(design, size, epochs, spec_, shape_);
    if (size > 0 || HasPartWithoutLabels(shape_.head) || Fits(builder)) return builder;
    v1::NetRecipe& net = *builder.mutable_net();
    net.clear_convolutions();
    if (!Fits(builder)) {
      net.clear_hidden();
      net.clear_activation();
      net.clear_dropout();
    }
    builder.clear_complexity();
    return ResolveBuilder(builder);
  }

  v1::Builder Largest(const CnnDesign& design, double seconds) const {
    const auto make = [&](int size, int epochs) { return Make(design, size, epochs); };
    // Sizes open up one by one, so that a long search on few rows has many members.
    int size =
        std::min(3 + history_.iteration + (shape_.training_rows() < 10'000 ? 0 : 2), kCnnSizes - 1);
    while (size > 0 && !Fits(make(size, FewestEpochs(size)), seconds)) --size;
    int epochs = 1;
    for (int step = 64; step > 0; step /= 2) {
      if (epochs + step <= kMostEpochs &&
          forecast_.AllFolds(make(size, epochs + step)).seconds <= seconds)
        epochs += step;
    }
    v1::Builder builder = make(size, epochs);
    if (epochs >= kEpochsToRound) return builder;
    v1::NetRecipe& net = *builder.mutable_net();
    const double steps = epochs * shape_.training_rows() / net.batch_size();
    net.set_steps(
        static_cast<int>(std::max(steps * seconds / forecast_.AllFolds(builder).seconds, 1.0)));
    net.clear_epochs();
    return ResolveBuilder(builder);
  }

  void Add(v1::Builder builder) {
    const char* stem = builder.net().has_convolutions() ? "cnn" : "dense";
    const double seconds = forecast_.AllFolds(builder).seconds;
    planned_ += seconds;
    longest_ = std::max(longest_, seconds / shape_.folds());
    builder.set_name(absl::StrCat(stem, "_", proposal_.entries.size() + 1));
    proposal_.entries.push_back({std::move(builder)});
  }

  const v1::JobSpec& spec_;
  const SearchHistory& history_;
  const TableShape& shape_;
  const Forecast forecast_;
  const int slots_;
  const double total_;
  const double left_;
  std::vector<CnnDesign> tried_;
  const v1::SubnetworkReport* best_ = nullptr;

  Proposal proposal_;
  double planned_ = 0;
  double longest_ = 0;  // Of one task.
};

}  // namespace

bool GrowsCnns(const v1::JobSpec& spec, const TableShape& shape) {
  if (!spec.generator().has_portfolio()) return spec.generator().has_cnn();
  return (shape.HasPositions() || HasPartWithoutLabels(shape.head)) &&
         Allows(spec, v1::JobSpec::NETS) && Allows(spec, v1::GeneratorSpec::Portfolio::NETS);
}

Proposal ProposeCnns(const v1::JobSpec& spec, const SearchHistory& history) {
  return Planner(spec, history).Plan();
}

}  // namespace accrete
