#include "subnetworks/predictor.h"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/heads/link.h"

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

absl::Status Predictor::Add(const Blob& packed, Output output) {
  Loaded loaded;
  ASSIGN_OR_RETURN(loaded.model, UnpackFoldModel(packed));
  ASSIGN_OR_RETURN(loaded.places, features_.Add(std::exchange(loaded.model.features, {})));
  if (!Suits(loaded.model.link, head_)) return BadInput("a member's link does not suit the head");
  for (const HeadPart& part : PartsOf(head_)) loaded.slices.push_back(part.logits);
  if (const Forest* forest = std::get_if<Forest>(&loaded.model.family)) {
    RETURN_IF_ERROR(
        CheckForest(*forest, static_cast<int>(loaded.places.size()), LogitWidth(head_)));
  } else {
    ASSIGN_OR_RETURN(const Plan* plan, Compile(loaded));
    const size_t outputs = plan->outputs().size();
    if (plan->output_width() != LogitWidth(head_) ||
        (outputs > 1 && outputs != loaded.slices.size())) {
      return BadInput("the net's graph does not match its head");
    }
    if (output == Output::kLastLayers) RETURN_IF_ERROR(TurnToLastLayers(loaded));
  }
  models_.push_back(std::move(loaded));
  return absl::OkStatus();
}

absl::StatusOr<const Plan*> Predictor::Compile(Loaded& loaded) {
  const Net& net = std::get<Net>(loaded.model.family);
  const int features = static_cast<int>(loaded.places.size());
  std::shared_ptr<Plans>& plans = plans_[{net.graph.SerializeAsString(), features}];
  if (plans == nullptr) {
    ASSIGN_OR_RETURN(Plan plan, Plan::Compile(net.graph, {features, kBatchSize}));
    plans = std::make_shared<Plans>(std::move(plan));
  }
  loaded.plans = plans;
  const Plan& plan = plans->Local(net.graph, features);
  if (plan.parameter_count() != net.parameters.As<float>().size())
    return BadInput("the net's graph does not match its parameters");
  return &plan;
}

absl::Status Predictor::TurnToLastLayers(Loaded& loaded) {
  v1::Graph& graph = std::get<Net>(loaded.model.family).graph;
  bool has_turned = false;
  for (v1::Graph::Output& output : *graph.mutable_outputs()) {
    const v1::Layer& layer = *std::ranges::find(graph.layers(), output.layer(), &v1::Layer::name);
    if (layer.has_dense()) output.set_layer(layer.inputs(0));
    has_turned |= layer.has_dense();
  }
  if (!has_turned) return absl::OkStatus();
  loaded.model.link.Clear();
  ASSIGN_OR_RETURN(const Plan* plan, Compile(loaded));
  for (size_t head = 0; head < loaded.slices.size(); ++head)
    loaded.slices[head] = plan->outputs()[std::min(head, plan->outputs().size() - 1)];
  return absl::OkStatus();
}

Predictor::Encoded Predictor::Encode(const Table& table, Rows rows) const {
  return {features_.Encode(table, rows, kernels::RoundUpToLanes(rows.size())), rows.size()};
}

Matrix<float> Predictor::Run(size_t model, const Encoded& encoded,
                             std::optional<uint64_t> noise) const {
  const auto& [fold, places, plans, slices] = models_[model];
  const EncodedRows rows{encoded.values, places, encoded.rows};
  if (const Net* net = std::get_if<Net>(&fold.family)) {
    Plan& plan = plans->Local(net->graph, static_cast<int>(places.size()));
    return ApplyLink(fold.link, head_, plan.Predict(net->parameters.As<float>(), rows, noise));
  }
  return ApplyLink(fold.link, head_,
                   PredictForest(std::get<Forest>(fold.family), rows, LogitWidth(head_)));
}

}  // namespace accrete
