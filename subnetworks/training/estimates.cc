#include "subnetworks/training/estimates.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "subnetworks/backends/kernels.h"
#include "subnetworks/heads/head.h"
#include "subnetworks/net/plan.h"
#include "subnetworks/training/net_outline.h"
#include "subnetworks/training/net_trainer.h"
#include "subnetworks/training/pilot.h"
#include "table/bagging.h"
#include "table/encode/derived_features.h"
#include "table/encode/text_features.h"
#include "table/encode/tree_inputs.h"
#include "table/tensor.h"

namespace accrete {
namespace {

constexpr double kNanosecond = 1e-9;
constexpr double kSecondsPerTask = 2e-3;
constexpr double kBytesPerFeature = 32;
constexpr double kBytesPerNode = sizeof(kernels::Node) + sizeof(uint16_t);

double ModelLatency(const TableShape& shape, double features) {
  return kNanosecond * (2000 + 30 * features + 25 * shape.tokens_per_row);
}

double NetLatency(double parameters) { return kNanosecond * 0.4 * parameters; }

// One row fills a whole vector of examples.
double ConvolutionLatency(const NetSize& size) {
  const double shared = size.multiplications - size.parameters;
  return shared > 0 ? kNanosecond * kernels::kLanes * (0.012 * shared + 0.1 * size.values) : 0;
}

// How much slower trees grow once the cells that they visit are no longer in cache.
double CacheFactor(double cells) { return 1 + cells / (cells + 2e7); }

double ForestLatency(double trees, double nodes) {
  // The larger a tree, the deeper a row goes and the less of it is in cache.
  const double levels = std::log2(1 + nodes / std::max(trees, 1.0));
  return kNanosecond * trees * (5 + 1.2 * levels * levels);
}

double CountFields(const TableShape& shape, Field::Kind kind) {
  return static_cast<double>(std::ranges::count(FieldsOf(shape.schema), kind, &Field::kind));
}

double Pairs(double count) { return count * (count - 1) / 2; }

double PilotSeconds(const TableShape& shape, double rows, double derived) {
  const double fields = static_cast<double>(FieldsOf(shape.schema).size());
  const int width = LogitWidth(shape.head);
  const double per_row = PilotRounds(width) * width * (50 + fields) + (110 + 10 * width) * derived;
  return derived == 0 ? 0 : kNanosecond * (std::min<double>(rows, kMostPilotRows) + 500) * per_row;
}

// Making the features of all the rows that a task sees.
double GatherSeconds(const TableShape& shape, double rows, double features) {
  const double held_out = static_cast<double>(shape.split.held_out_rows()) / shape.folds();
  return kSecondsPerTask + kNanosecond * (rows + held_out) * (100 + 3 * features);
}

double CountExamples(const v1::NetRecipe& recipe, double rows, std::optional<double> steps) {
  if (!steps && recipe.has_steps()) steps = recipe.steps();
  return steps ? *steps * recipe.batch_size() : recipe.epochs() * rows;
}

double CountTensorValues(const TableShape& shape) {
  double values = 0;
  for (const v1::Column& column : shape.schema.columns())
    values += IsTensor(column.type()) ? static_cast<double>(SizeOf(GridOf(column))) : 0;
  return values;
}

NetSize NetSizeOf(const v1::FeaturizerOutline& featurizer) {
  return {.parameters = static_cast<double>(featurizer.parameters()),
          .multiplications = static_cast<double>(featurizer.multiplications()),
          .values = static_cast<double>(featurizer.values())};
}

// Nothing if the net has no outline.
NetSize SizeOfOwnLayers(const v1::Builder& builder, const TableShape& shape) {
  return OutlineNet(builder.net(), shape.schema, shape.head, shape.FeaturizerOf(builder))
      .value_or(NetSize());
}

// Layers of that size, which take `more_seconds` for each example besides their own passes.
Estimate EstimateLayers(const NetSize& size, double more_seconds, const v1::NetRecipe& recipe,
                        const TableShape& shape, double rows, std::optional<double> steps) {
  const double per_example =
      more_seconds +
      kNanosecond * (0.35 * size.values + 0.006 * kOperationsPerParameter * size.multiplications +
                     0.3 * size.parameters / recipe.batch_size());
  // Each check runs the held-out rows forward, and some more for the moments.
  const double checked = 3 * (static_cast<double>(shape.split.held_out_rows()) / shape.folds() +
                              std::min(rows, 512.0));
  const double examples = CountExamples(recipe, rows, steps);
  return {(examples + std::min(checked, examples / 4)) * per_example,
          sizeof(float) * size.parameters, NetLatency(size.parameters) + ConvolutionLatency(size)};
}

Estimate Plus(const Estimate& one, const Estimate& other) {
  return {one.seconds + other.seconds, one.bytes + other.bytes, one.latency + other.latency};
}

Estimate EstimateFeaturizer(const v1::Builder& builder, const TableShape& shape, double rows,
                            std::optional<double> steps) {
  const v1::FeaturizerOutline& featurizer = shape.FeaturizerOf(builder);
  Estimate cost = EstimateLayers(NetSizeOf(featurizer), 0, builder.net(), shape, rows, steps);
  // The backward pass is two thirds of the work.
  if (featurizer.is_frozen()) cost.seconds /= 3;
  return cost;
}

Estimate EstimateTensorNet(const v1::Builder& builder, const TableShape& shape, double rows,
                           std::optional<double> steps) {
  const double feed_and_loss =
      kNanosecond * (2 * CountTensorValues(shape) + 20 * LogitWidth(shape.head));
  return Plus({kSecondsPerTask, 4000, ModelLatency(shape, 1)},
              EstimateLayers(SizeOfOwnLayers(builder, shape), feed_and_loss, builder.net(), shape,
                             rows, steps));
}

Estimate EstimateFlatNet(const v1::NetRecipe& recipe, const TableShape& shape, double rows,
                         std::optional<double> steps) {
  const double derived =
      std::min<double>(recipe.arithmetic(), Pairs(CountFields(shape, Field::kNumber)));
  const double numbers = CountFields(shape, Field::kNumber) - shape.flag_fields + derived;
  const double texts = CountFields(shape, Field::kTokens);
  double features = numbers + shape.flag_fields + texts * TextFeatureCount(shape.head);
  double parameters = 0;
  for (const Field& field : FieldsOf(shape.schema)) {
    const bool embedded = field.categories > recipe.max_one_hot();
    features += embedded ? recipe.embedding_width() : field.categories;
    parameters += embedded ? std::min(field.categories, 2000) * recipe.embedding_width() : 0;
  }
  const double waves = recipe.has_periodic() ? numbers * recipe.periodic().frequencies() : 0;
  double width = features + (recipe.has_periodic() ? numbers * recipe.periodic().width() : 0);
  double values = width + 2 * waves + 10 * LogitWidth(shape.head);
  double weights = 0;
  std::vector<int> layers(recipe.hidden().begin(), recipe.hidden().end());
  // A graph counts as its dense layers one after another.
  for (const v1::LayerSpec& layer : recipe.layers()) {
    if (layer.dense().has_units()) layers.push_back(layer.dense().units());
  }
  layers.push_back(LogitWidth(shape.head));
  for (const int units : layers) {
    weights += units * (width + 1);
    values += units;
    width = units;
  }
  parameters += weights;
  // Three calls for each batch, which move the parameters both ways.
  const double exchange = shape.replicates ? 400'000 + 18 * parameters : 0;
  const double per_example =
      kNanosecond * (25 + 0.7 * values + 0.0055 * kOperationsPerParameter * weights +
                     (0.3 * parameters + exchange) / recipe.batch_size());
  const double examples = CountExamples(recipe, rows, steps);
  return {GatherSeconds(shape, rows, features + 5 * derived) + PilotSeconds(shape, rows, derived) +
              examples * per_example,
          sizeof(float) * parameters + kBytesPerFeature * features +
              TextFeatureBytes(shape.head) * texts + 500 * (recipe.ranks() ? numbers : derived),
          ModelLatency(shape, features) + NetLatency(weights)};
}

Estimate EstimateNet(const v1::Builder& builder, const TableShape& shape, double rows,
                     std::optional<double> steps) {
  const Estimate own = CountTensorValues(shape) > 0
                           ? EstimateTensorNet(builder, shape, rows, steps)
                           : EstimateFlatNet(builder.net(), shape, rows, steps);
  return Plus(own, EstimateFeaturizer(builder, shape, rows, steps));
}

struct TreeInputEstimate {
  double features = 0;
  double bins = 0;  // Over all features.
  Estimate cost;
};

TreeInputEstimate EstimateTreeInputs(const v1::TreeFeatures& options, const TableShape& shape,
                                     double rows) {
  const double numbers = CountFields(shape, Field::kNumber);
  const double derived =
      std::min<double>(options.arithmetic(), Pairs(numbers)) +
      std::min<double>(options.crosses(), Pairs(CountFields(shape, Field::kCategory))) *
          CrossFeatureCount(shape.head);
  const double bins = std::min<double>(options.bins(), rows);
  TreeInputEstimate inputs{derived, bins * (derived - 0.5 * shape.flag_fields)};
  for (const Field& field : FieldsOf(shape.schema)) {
    inputs.features += TreeFeatureCount(field, shape.head, options.max_one_hot());
    inputs.bins += field.kind == Field::kNumber ? bins / 2 : std::min(bins, 6.0 * field.categories);
  }
  inputs.cost = {
      GatherSeconds(shape, rows, 4 * inputs.features) + PilotSeconds(shape, rows, derived),
      kBytesPerFeature * inputs.features +
          sizeof(double) * (numbers - shape.flag_fields) * bins / 2 +
          TextFeatureBytes(shape.head) * CountFields(shape, Field::kTokens),
      ModelLatency(shape, inputs.features)};
  return inputs;
}

Estimate WithForest(Estimate inputs, double seconds, double trees, double nodes_per_tree) {
  return {inputs.seconds + seconds, inputs.bytes + kBytesPerNode * trees * nodes_per_tree,
          inputs.latency + ForestLatency(trees, trees * nodes_per_tree)};
}

Estimate EstimateBoosting(const v1::BoostedTreesRecipe& recipe, const TableShape& shape,
                          double rows, double total_rate, std::optional<double> steps) {
  const auto [features, bins, inputs] = EstimateTreeInputs(recipe.features(), shape, rows);
  const double kept = std::min<double>(recipe.rounds(), total_rate / recipe.learning_rate());
  const double rounds = steps.value_or(std::min<double>(recipe.rounds(), kept + recipe.patience()));
  const int width = LogitWidth(shape.head);
  const double splits = 1 / (std::exp2(-recipe.depth()) + 0.4 * std::sqrt(width / rows));
  const double per_tree =
      CacheFactor(rows * features) * rows * (20 + recipe.depth() * (4 + 0.3 * features)) +
      splits * (3000 + bins * (2 + 14 * recipe.features_per_split() * recipe.features_per_tree()));
  return WithForest(inputs, kNanosecond * rounds * width * per_tree, kept * width, 2 * splits);
}

Estimate EstimateExtraTrees(const v1::ExtraTreesRecipe& recipe, const TableShape& shape,
                            double rows, std::optional<double> steps) {
  const auto [features, bins, inputs] = EstimateTreeInputs(recipe.features(), shape, rows);
  const double trees = steps.value_or(recipe.trees());
  // Pure nodes are not split, and only classes have many.
  const double leaves =
      std::min(1.5 / recipe.min_split_rows(), shape.head.classes().empty() ? 1 : 0.25) * rows + 1;
  const double tries = 2 + recipe.features_per_split() * features;
  const double per_tree =
      CacheFactor(20 * rows * features) * tries * (2 * rows * std::log2(2 * leaves) + 50 * leaves);
  Estimate estimate = WithForest(inputs, kNanosecond * trees * per_tree, trees, 2 * leaves);
  // Small leaves are mostly pure, and so share their values.
  const double distinct = std::min(1.0, recipe.min_split_rows() / 30.0);
  if (const int width = LogitWidth(shape.head); width > 1)
    estimate.bytes += distinct * trees * leaves * sizeof(float) * width;
  return estimate;
}

}  // namespace

bool TableShape::HasPositions() const { return HasImagesOrSequences(schema); }

bool TableShape::HasFlatColumns() const {
  return std::ranges::any_of(LearnableFields(schema), [](const Field& field) {
    return field.kind != Field::kHidden && field.kind != Field::kTensor;
  });
}

const v1::FeaturizerOutline& TableShape::FeaturizerOf(const v1::Builder& builder) const {
  return ReadsFeaturizer(builder, featurizer) ? featurizer
                                              : v1::FeaturizerOutline::default_instance();
}

TableShape ShapeOf(const v1::DatasetHeader& header) {
  return {.schema = header.schema(),
          .head = JoinHeads(header.heads()),
          .split = header.split(),
          .positive_label = header.positive_label(),
          .tokens_per_row = header.tokens_per_row(),
          .flag_fields = header.flag_fields(),
          .featurizer = header.featurizer_outline()};
}

Estimate EstimateFold(const v1::Builder& builder, const TableShape& shape, double total_rate,
                      std::optional<double> steps) {
  const double rows = TrainingRows(builder, shape);
  if (builder.has_predictions()) return {GatherSeconds(shape, 0, LogitWidth(shape.head))};
  if (builder.has_net()) return EstimateNet(builder, shape, rows, steps);
  if (builder.has_extra_trees())
    return EstimateExtraTrees(builder.extra_trees(), shape, rows, steps);
  return EstimateBoosting(builder.boosted_trees(), shape, rows, total_rate, steps);
}

v1::Cost CostOfFeaturizer(const v1::FeaturizerOutline& featurizer) {
  const NetSize size = NetSizeOf(featurizer);
  v1::Cost cost;
  cost.set_bytes(sizeof(float) *
                 std::min<uint64_t>(featurizer.parameters(), Plan::kMostParameters));
  cost.set_latency(NetLatency(size.parameters) + ConvolutionLatency(size));
  return cost;
}

double EstimateTableMemory(const TableShape& shape) {
  constexpr double kBytesOfTargets = 24;
  const double cells = CountFields(shape, Field::kNumber) + CountFields(shape, Field::kCategory);
  // A tensor's value takes a byte at least, and a sequence may be mostly shorter than its longest.
  return static_cast<double>(shape.rows()) *
         (kBytesOfTargets + sizeof(double) * cells + sizeof(uint32_t) * shape.tokens_per_row +
          CountTensorValues(shape) / 2);
}

double EstimateTrainingMemory(const v1::Builder& builder, const TableShape& shape) {
  // The parameters, their gradients, two running averages and the best state.
  constexpr double kCopiesOfANet = 5;
  const auto fields = static_cast<double>(FieldsOf(shape.schema).size());
  const double batch =
      builder.has_net() && shape.HasPositions() ? EstimateBatchMemory(builder, shape) : 0;
  return EstimateTableMemory(shape) + sizeof(float) * fields * TrainingRows(builder, shape) +
         batch + (builder.has_net() ? kCopiesOfANet * EstimateFold(builder, shape).bytes : 0);
}

double EstimateBatchMemory(const v1::Builder& builder, const TableShape& shape) {
  // Each value has a gradient, but some layers work in place.
  constexpr double kBytesPerValue = 1.5 * sizeof(float);
  const auto columns = static_cast<double>(kernels::RoundUpToLanes(builder.net().batch_size()));
  return kBytesPerValue * columns *
         (SizeOfOwnLayers(builder, shape).values +
          static_cast<double>(shape.FeaturizerOf(builder).values()));
}

double TrainingRows(const v1::Builder& builder, const TableShape& shape) {
  const double rows = builder.sample().share() * shape.training_rows();
  return builder.has_max_rows() ? std::min<double>(builder.max_rows(), rows) : rows;
}

double EstimateLatency(const FoldModel& model, const TableShape& shape) {
  const double fixed = ModelLatency(shape, static_cast<double>(model.features.size()));
  if (const Net* net = std::get_if<Net>(&model.family)) {
    const NetSize size = GraphMeasure::Of(net->graph).value_or(GraphMeasure()).size();
    return fixed + NetLatency(size.parameters) + ConvolutionLatency(size);
  }
  const auto& forest = std::get<Forest>(model.family);
  return fixed + ForestLatency(forest.trees.sizes_size(),
                               static_cast<double>(forest.nodes.As<kernels::Node>().size()));
}

}  // namespace accrete
