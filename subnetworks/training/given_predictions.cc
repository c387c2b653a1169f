#include "subnetworks/training/given_predictions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "table/fields.h"

namespace accrete {
namespace {

class Untrained : public Trainer {
 public:
  explicit Untrained(TrainedFold fold) : fold_(std::move(fold)) {}

  absl::Status Advance(double /*time_used*/) override { return absl::OkStatus(); }
  bool done() const override { return true; }
  void Carry(Checkpoint& /*checkpoint*/) override {}
  absl::StatusOr<TrainedFold> Finish() override { return std::move(fold_); }

 private:
  TrainedFold fold_;
};

// The inverse of the head's link, for one logit.
v1::Feature::Direct ToLogit(const v1::Head& head, int k, double prior_logit) {
  v1::Feature::Direct direct;
  direct.set_spread(1);
  direct.set_center(prior_logit);
  if (head.kind() == v1::Head::POISSON) {
    direct.set_transform(v1::Feature::Direct::LOG);
    direct.set_center(std::log(head.mean()));
  } else if (IsQuantity(head.kind())) {
    direct.set_center(head.kind() == v1::Head::QUANTILE ? head.prior_quantiles(k) : head.mean());
    direct.set_spread(head.deviation());
    if (FitsLog(head)) direct.set_transform(v1::Feature::Direct::LOG_OF_ONE_MORE);
  } else {
    direct.set_transform(head.kind() == v1::Head::MULTICLASS ? v1::Feature::Direct::LOG
                                                             : v1::Feature::Direct::LOG_ODDS);
  }
  return direct;
}

}  // namespace

absl::StatusOr<std::vector<int>> FindPredictions(const v1::Builder& builder,
                                                 const v1::Schema& schema, const v1::Head& head) {
  std::vector<int> places;
  for (const std::string& name : builder.predictions().columns()) {
    const auto found = std::ranges::find(schema.columns(), name, &v1::Column::name);
    if (found != schema.columns().end() && found->type() == v1::Column::NUMBER)
      places.push_back(static_cast<int>(found - schema.columns().begin()));
  }
  for (int place = 0; place < schema.columns_size(); ++place) {
    if (schema.columns(place).predicted_by() == builder.name()) places.push_back(place);
  }
  if (std::ssize(places) == LogitWidth(head)) return places;
  return BadInput("the data set lacks its predictions; prepare it with this same spec");
}

absl::StatusOr<std::unique_ptr<Trainer>> StartGivenPredictions(const v1::Builder& builder,
                                                               const FoldInputs& inputs) {
  const Dataset& dataset = inputs.dataset();
  ASSIGN_OR_RETURN(const std::vector<int> columns,
                   FindPredictions(builder, dataset.schema, dataset.head));
  FeatureList features;
  for (const HeadPart& part : PartsOf(dataset.head)) {
    for (int k = 0; const double prior : PriorLogits(part.head)) {
      v1::Feature feature = FeatureOf(FirstFieldOf(dataset.schema, columns[features.width()]));
      *feature.mutable_direct() = ToLogit(part.head, k++, prior);
      features.Add(std::move(feature));
    }
  }
  Net net;
  v1::Layer& layer = *net.graph.add_layers();
  layer.set_name("predictions");
  layer.mutable_input()->set_width(features.width());
  v1::Graph::Output& output = *net.graph.add_outputs();
  output.set_head(dataset.head.name());
  output.set_layer(layer.name());
  return std::make_unique<Untrained>(TrainedFold{{features.Serialize(), std::move(net)},
                                                 features.Gather(dataset.table, inputs.held_out)});
}

}  // namespace accrete
