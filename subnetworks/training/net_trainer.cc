#include "subnetworks/training/net_trainer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/status.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/net/plan.h"
#include "subnetworks/training/flush_denormals.h"
#include "subnetworks/training/held_out_judge.h"
#include "subnetworks/training/mlp.h"
#include "subnetworks/training/optimizer.h"
#include "table/encode/encoder.h"
#include "table/encode/text_features.h"
#include "table/fields.h"

namespace accrete {
namespace {

// A multiply and an add, once forward and twice backward.
constexpr double kOperationsPerParameter = 6;
// Work between two looks at the clock: about a millisecond.
constexpr double kOperationsPerAdvance = 5e7;

class NetTrainer : public Trainer {
 public:
  NetTrainer(const v1::NetRecipe& recipe, const FoldInputs& inputs, v1::FoldModel model, Plan plan,
             Matrix<float> features)
      : recipe_(recipe),
        model_(std::move(model)),
        plan_(std::move(plan)),
        optimizer_(recipe.optimizer(), plan_.segments()),
        head_(MakeHead(inputs.dataset.head)),
        features_(std::move(features)),
        held_out_features_(Encode(model_.encoder(), inputs.dataset.table, inputs.held_out)),
        targets_(inputs.dataset.targets.Select(inputs.training)),
        judge_(inputs.dataset.head, inputs.dataset.targets.Select(inputs.held_out)),
        random_(DeriveSeed(inputs.seed, "batches")),
        order_(RowRange(0, inputs.training.size())),
        next_(order_.size()),
        logits_(head_->width()),
        gradient_(head_->width()),
        total_steps_(recipe.epochs() *
                     std::floor(static_cast<double>(order_.size()) / plan_.batch_size())),
        total_checks_(std::clamp(recipe.epochs(), 8, 64)) {
    plan_.Initialize(DeriveSeed(inputs.seed, "weights"));
  }

  absl::Status Advance(double time_used) override {
    [[maybe_unused]] const FlushDenormals flush;
    const double until = operations_ + kOperationsPerAdvance;
    double progress = 0;
    do {
      Step(std::clamp(steps_ / total_steps_, std::min(time_used, 1.0), 1.0));
      progress = std::max(++steps_ / total_steps_, time_used);
    } while (operations_ < until && progress * total_checks_ < checks_ + 1);
    if (progress * total_checks_ >= checks_ + 1) Check(std::min(progress, 1.0));
    return absl::OkStatus();
  }

  bool done() const override { return done_; }

  absl::StatusOr<TrainedFold> Finish() override {
    if (best_parameters_.empty())
      return BadInput("training diverged; lower the learning_rate or set clip_norm");
    model_.mutable_net()->mutable_parameters()->Assign(best_parameters_.begin(),
                                                       best_parameters_.end());
    return TrainedFold{std::move(model_), judge_.fair_logits(), operations_, best_at_};
  }

 private:
  // Every batch is full. The rows left over from an epoch get their turn after the next shuffle.
  Rows NextBatch() {
    const size_t size = plan_.batch_size();
    if (next_ + size > order_.size()) {
      random_.Shuffle(order_);
      next_ = 0;
    }
    return Rows(order_).subspan(std::exchange(next_, next_ + size), size);
  }

  void Step(double progress) {
    const Rows batch = NextBatch();
    const kernels::Block logits = plan_.Forward(features_, batch, random_.Next());
    const kernels::Block gradient = plan_.output_gradient();
    for (size_t column = 0; column < batch.size(); ++column) {
      for (int k = 0; k < logits.rows; ++k) logits_[k] = logits.row(k)[column];
      head_->Gradient(logits_, targets_.labels[batch[column]], gradient_);
      const double share = targets_.weights[batch[column]] / plan_.batch_size();
      for (int k = 0; k < logits.rows; ++k)
        gradient.row(k)[column] = static_cast<float>(share * gradient_[k]);
    }
    plan_.Backward();
    optimizer_.Apply(plan_.parameters(), plan_.gradients(),
                     ScheduleFactor(recipe_.schedule(), progress));
    operations_ +=
        kOperationsPerParameter * static_cast<double>(plan_.parameters().size() * batch.size());
  }

  void Check(double progress) {
    checks_ = static_cast<int>(progress * total_checks_);
    const double loss = judge_.Score(plan_.Predict(held_out_features_));
    if (loss < best_loss_) {
      best_loss_ = loss;
      best_parameters_.assign(plan_.parameters().begin(), plan_.parameters().end());
      best_at_ = progress;
      checks_since_best_ = 0;
    } else {
      ++checks_since_best_;
    }
    done_ = progress >= 1 || !std::isfinite(loss) ||
            (recipe_.patience() > 0 && checks_since_best_ >= recipe_.patience());
  }

  const v1::NetRecipe recipe_;
  v1::FoldModel model_;
  Plan plan_;
  Optimizer optimizer_;
  const std::unique_ptr<Head> head_;
  const Matrix<float> features_;
  const Matrix<float> held_out_features_;
  const Targets targets_;
  HeldOutJudge judge_;

  Random random_;
  std::vector<Row> order_;
  size_t next_;
  std::vector<double> logits_;  // Of one example, as is the gradient.
  std::vector<double> gradient_;

  const double total_steps_;
  const int total_checks_;
  double steps_ = 0;
  int checks_ = 0;
  double operations_ = 0;
  bool done_ = false;

  double best_loss_ = std::numeric_limits<double>::infinity();
  std::vector<float> best_parameters_;
  double best_at_ = 0;
  int checks_since_best_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trainer>> StartNet(const v1::NetRecipe& recipe,
                                                  const FoldInputs& inputs) {
  NetInputs net_inputs = FitNetInputs(inputs.dataset, inputs.training, recipe.max_one_hot(),
                                      DeriveSeed(inputs.seed, "encodings"));
  v1::FoldModel model;
  *model.mutable_net()->mutable_graph() = BuildMlp(recipe, net_inputs, inputs.dataset.head);
  *model.mutable_encoder() = std::move(net_inputs.encoder);
  const Plan::Shape shape{
      .features = EncodedWidth(model.encoder()),
      .batch_size = static_cast<int>(std::min<size_t>(recipe.batch_size(), inputs.training.size())),
      .trainable = true};
  ASSIGN_OR_RETURN(Plan plan, Plan::Compile(model.net().graph(), shape));
  return std::make_unique<NetTrainer>(recipe, inputs, std::move(model), std::move(plan),
                                      std::move(net_inputs.training));
}

double EstimateNetSeconds(const v1::NetRecipe& recipe, const TableShape& shape) {
  constexpr double kSecondsPerOperation = 1e-11;
  constexpr double kSecondsPerValue = 1e-9;  // For all that is not a product.
  constexpr double kSecondsPerCell = 1e-7;   // For scaling and encoding.
  double width = 0;
  for (const Field& field : FieldsOf(shape.schema)) {
    if (field.kind == Field::kNumber)
      width += 1 + (recipe.has_periodic() ? recipe.periodic().width() : 0);
    if (field.kind == Field::kTokens) width += TextFeatureCount(shape.head);
    width += field.categories > recipe.max_one_hot() ? recipe.embedding_width() : field.categories;
  }
  std::vector<int> layers(recipe.hidden().begin(), recipe.hidden().end());
  layers.push_back(LogitWidth(shape.head));
  double per_example = kSecondsPerValue * (width + 10 * layers.back());
  for (const int units : layers) {
    per_example +=
        units * (kSecondsPerOperation * kOperationsPerParameter * width + kSecondsPerValue);
    width = units;
  }
  return shape.training_rows() *
         (recipe.epochs() * per_example + kSecondsPerCell * shape.schema.columns_size());
}

}  // namespace accrete
