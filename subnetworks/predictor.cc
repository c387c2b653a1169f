#include "subnetworks/predictor.h"

#include <tbb/enumerable_thread_specific.h>

#include <optional>
#include <utility>

#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/link.h"
#include "subnetworks/net/plan.h"

namespace accrete {
namespace {

// One register tile wide. A larger batch is no faster, and has more memory to set up.
constexpr int kBatchSize = 64;

}  // namespace

// A plan of one graph for each thread that runs it.
class Predictor::Plans {
 public:
  explicit Plans(Plan first) { plans_.local() = std::move(first); }

  // The graph is the one that the first plan was compiled from, so it compiles again.
  Plan& Local(const v1::Graph& graph, int features) {
    std::optional<Plan>& plan = plans_.local();
    if (!plan) plan = *Plan::Compile(graph, {features, kBatchSize});
    return *plan;
  }

 private:
  tbb::enumerable_thread_specific<std::optional<Plan>> plans_;
};

Predictor::Predictor(const v1::Schema& schema, v1::Head head)
    : head_(std::move(head)), features_(schema) {}

absl::Status Predictor::Add(const Blob& packed) {
  Loaded loaded;
  ASSIGN_OR_RETURN(loaded.model, UnpackFoldModel(packed));
  ASSIGN_OR_RETURN(loaded.places, features_.Add(std::exchange(loaded.model.features, {})));
  if (!Suits(loaded.model.link, head_)) return BadInput("a member's link does not suit the head");
  const int features = static_cast<int>(loaded.places.size());
  if (const Net* net = std::get_if<Net>(&loaded.model.family)) {
    ASSIGN_OR_RETURN(loaded.plans, PlansFor(*net, features));
  } else {
    RETURN_IF_ERROR(
        CheckForest(std::get<Forest>(loaded.model.family), features, LogitWidth(head_)));
  }
  models_.push_back(std::move(loaded));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Predictor::Plans>> Predictor::PlansFor(const Net& net,
                                                                      int features) {
  std::shared_ptr<Plans>& plans = plans_[{net.graph.SerializeAsString(), features}];
  if (plans == nullptr) {
    ASSIGN_OR_RETURN(Plan plan, Plan::Compile(net.graph, {features, kBatchSize}));
    plans = std::make_shared<Plans>(std::move(plan));
  }
  const Plan& plan = plans->Local(net.graph, features);
  if (plan.output_width() != LogitWidth(head_) ||
      plan.parameter_count() != net.parameters.As<float>().size()) {
    return BadInput("the net's graph does not match its parameters or its head");
  }
  return plans;
}

Predictor::Encoded Predictor::Encode(const Table& table, Rows rows) const {
  return {features_.Encode(table, rows, kernels::RoundUpToLanes(rows.size())), rows.size()};
}

Matrix<float> Predictor::Logits(size_t model, const Encoded& encoded) const {
  const auto& [fold, places, plans] = models_[model];
  const EncodedRows rows{encoded.values, places, encoded.rows};
  if (const Net* net = std::get_if<Net>(&fold.family)) {
    Plan& plan = plans->Local(net->graph, static_cast<int>(places.size()));
    return ApplyLink(fold.link, head_, plan.Predict(net->parameters.As<float>(), rows));
  }
  return ApplyLink(fold.link, head_,
                   PredictForest(std::get<Forest>(fold.family), rows, LogitWidth(head_)));
}

}  // namespace accrete
