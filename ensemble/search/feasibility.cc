#include "ensemble/search/feasibility.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/generators/cnn.h"
#include "ensemble/generators/family.h"
#include "ensemble/search/bounds.h"
#include "ensemble/search/candidates.h"
#include "proto/spec/layer_order.h"
#include "proto/spec/metric.h"
#include "proto/spec/options.h"
#include "proto/spec/resolve.h"
#include "subnetworks/training/given_predictions.h"
#include "subnetworks/training/net_outline.h"
#include "table/bagging.h"
#include "table/metric.h"
#include "table/tensor.h"

namespace accrete {
namespace {

using Names = std::vector<std::string>;

absl::Status CheckColumns(const Names& wanted, const v1::Schema& schema) {
  Names names;
  for (const v1::Column& column : schema.columns()) {
    if (!column.is_reserved()) names.push_back(column.name());
  }
  if (names.empty()) return BadInput("there is no column to learn from, but predictions; add one");
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) > 0) continue;
    return BadInput("there is no column ", Quote(name), " to learn from; the nearest are ",
                    NearestNames(name, names),
                    ". A key or a constant is kept only if `columns` gives its type");
  }
  return absl::OkStatus();
}

absl::Status CheckInputLayer(const v1::LayerSpec::Input& input, const v1::Schema& schema) {
  RETURN_IF_ERROR(CheckColumns({input.columns().begin(), input.columns().end()}, schema));
  for (const v1::Column& column : schema.columns()) {
    if (column.monotone() == v1::Column::FREE ||
        std::ranges::count(input.columns(), column.name()) == 0)
      continue;
    return BadInput("a graph of `layers` cannot keep ", Quote(column.name()),
                    " monotone; leave it out of the input, or use a perceptron");
  }
  return absl::OkStatus();
}

absl::Status CheckNet(const v1::NetRecipe& net, const v1::Schema& schema, const v1::Head& head) {
  for (int place = 0; place < net.layers_size(); ++place) {
    if (net.layers(place).has_input())
      RETURN_IF_ERROR(
          At(PlaceOfLayer(net, place), CheckInputLayer(net.layers(place).input(), schema)));
  }
  if (!HasImagesOrSequences(schema))
    RETURN_IF_ERROR(RefuseOptions(net, {"convolutions"}, "no column is an image or a sequence"));
  if (!HasTensors(schema)) {
    RETURN_IF_ERROR(
        RefuseOptions(net, {"processors"}, "no column is a vector, an image or a sequence"));
    if (net.layers().empty()) return absl::OkStatus();
  }
  return OutlineNet(net, schema, head).status();
}

absl::Status CheckTrees(const v1::Schema& schema, const v1::Head& head) {
  if (HasPartWithoutLabels(head))
    return BadInput("trees do not serve a head without labels; use a net");
  const auto is_unread = [](const v1::Column& column) {
    return IsTensor(column.type()) || column.is_reserved();
  };
  if (!std::ranges::all_of(schema.columns(), is_unread)) return absl::OkStatus();
  return BadInput(
      "trees read no vectors, images or sequences, and there is no other column; use a net");
}

absl::Status CheckGenerator(const v1::JobSpec& spec, const TableShape& shape) {
  if (spec.generator().has_simple_dnn())
    return At("generator.simple_dnn.net",
              CheckNet(spec.generator().simple_dnn().net(), shape.schema, shape.head));
  if (spec.generator().has_cnn() && !shape.HasPositions())
    return BadInput(
        "the generator `cnn` needs a column of images or sequences; leave it out, or give a column "
        "that `type`");
  if (GrowsCnns(spec, shape)) {
    v1::NetRecipe net;
    *net.mutable_processors() = spec.generator().cnn().processors();
    return At("generator.cnn", CheckNet(net, shape.schema, shape.head));
  }
  if (!spec.generator().has_portfolio() || !SurveyFamilies(spec, {shape}).empty())
    return absl::OkStatus();
  if (!CheckTrees(shape.schema, shape.head).ok()) return CheckTrees(shape.schema, shape.head);
  return BadInput(IsPlain(shape.head)
                      ? "extra trees cannot keep to --monotone, and there is no other column"
                      : "extra trees do not serve these heads",
                  "; keep nets or boosted trees");
}

// Whether any net of the pool could bring that layer.
absl::Status CheckFrozen(const std::string& name, const v1::JobSpec& spec) {
  for (const v1::Builder* builder : BuildersOf(spec)) {
    for (const v1::LayerSpec& layer : builder->net().layers()) {
      if (layer.name() == name && !layer.has_frozen()) return absl::OkStatus();
    }
    for (int depth = 0; depth < builder->net().hidden_size(); ++depth) {
      if (name == absl::StrCat("dense_", depth)) return absl::OkStatus();
    }
  }
  return BadInput("`frozen`: no net of the pool has a layer ", Quote(name));
}

absl::Status CheckPredictions(const v1::Builder& builder, const v1::DatasetHeader& header,
                              const v1::Head& head) {
  if (!builder.predictions().rows_are_new() &&
      header.split().kind() != v1::Split::VALIDATION_FILE) {
    return BadInput(
        "it would win by memory on rows that it was trained on; give --validation with rows that "
        "it has not seen, or set `rows_are_new: true` if it has seen none of this table's");
  }
  return FindPredictions(builder, header.schema(), head).status();
}

absl::Status CheckBuilder(const v1::Builder& builder, const v1::JobSpec& spec,
                          const v1::DatasetHeader& header, const v1::Head& head) {
  if (builder.has_predictions()) return CheckPredictions(builder, header, head);
  if (builder.has_file() && std::ranges::count(header.own_rows(), builder.name()) == 0)
    return BadInput("the data set lacks the rows of its file; prepare it with this same spec");
  if (builder.has_extra_trees() && !IsPlain(head)) {
    return BadInput(
        "extra trees serve one binary, multiclass or regression head; use nets or boosted trees");
  }
  if (builder.log_link() && !header.positive_label())
    return BadInput("log_link needs one numeric label that is never negative; leave it out");
  RETURN_IF_ERROR(
      CheckColumns({builder.columns().begin(), builder.columns().end()}, header.schema()));
  if (!builder.has_net()) return CheckTrees(SchemaFor(builder, header.schema()), head);
  for (const v1::LayerSpec& layer : builder.net().layers()) {
    if (layer.has_frozen()) RETURN_IF_ERROR(CheckFrozen(layer.frozen().layer(), spec));
  }
  return CheckNet(builder.net(), SchemaFor(builder, header.schema()), head);
}

absl::Status CheckEvaluator(const v1::SelectionSpec::Evaluator& evaluator, const Heads& heads) {
  if (evaluator.metric() == "adanet_loss" || evaluator.metric() == "loss") return absl::OkStatus();
  Names names(heads.size());
  std::ranges::transform(heads, names.begin(), &v1::Head::name);
  const auto name = !evaluator.has_head() && heads.size() == 1
                        ? names.begin()
                        : std::ranges::find(names, evaluator.head());
  if (name == names.end())
    return BadInput("its `head` must be one of ", NearestNames(evaluator.head(), names));
  Names metrics;
  for (const v1::Metric& metric : MetricsOf(heads[static_cast<int>(name - names.begin())]))
    metrics.push_back(NameOf(metric.name()));
  if (std::ranges::count(metrics, evaluator.metric()) > 0) return absl::OkStatus();
  return BadInput("the head ", Quote(*name), " has no metric ", Quote(evaluator.metric()),
                  "; choose adanet_loss, loss, ", absl::StrJoin(metrics, ", "));
}

// The data set carries the metric and the constraints to the workers.
absl::Status CheckGoals(const v1::JobSpec& spec, const v1::DatasetHeader& header) {
  v1::Head plain = header.heads(0);
  plain.clear_metric();
  ASSIGN_OR_RETURN(const v1::Metric wanted, MetricFor(spec.metric(), plain));
  bool agrees =
      wanted.SerializeAsString() == MetricsOf(header.heads(0)).front().SerializeAsString() &&
      spec.has_threshold() == plain.decision().is_fixed();
  for (const v1::Column& column : header.schema().columns()) {
    const auto given = std::ranges::find(spec.columns(), column.name(), &v1::ColumnSpec::name);
    agrees &=
        column.monotone() == (given == spec.columns().end() ? v1::Column::FREE : given->monotone());
  }
  if (agrees) return absl::OkStatus();
  return BadInput(
      "the data set has another metric, threshold or constraint; prepare it with this same spec");
}

// A generator of the user's, or a recipe from an earlier model, may well have no use for it.
absl::Status CheckFeaturizer(const v1::JobSpec& spec, const TableShape& shape) {
  if (!shape.has_featurizer() || spec.generator().has_user() || !spec.recipe().empty())
    return absl::OkStatus();
  const auto reads = [&](const v1::Builder& one) { return ReadsFeaturizer(one, shape.featurizer); };
  const bool is_read =
      spec.generator().has_pool()
          ? std::ranges::any_of(spec.generator().pool().builders(), reads)
          : Allows(spec, v1::JobSpec::LINEAR) && Allows(spec, v1::GeneratorSpec::Portfolio::NETS);
  if (!is_read) {
    return BadInput(
        "no net of this job would read the featurizer; leave it out, or add a perceptron that may "
        "read all its columns, or a graph with a `featurizer` layer");
  }
  v1::Cost cost;
  for (int fold = 0; fold < shape.folds(); ++fold)
    AddCost(CostOfFeaturizer(shape.featurizer), cost);
  if (IsWithin(cost, MemberBounds(spec, shape))) return absl::OkStatus();
  return BadInput(absl::StrFormat(
      "the featurizer alone takes %.3g MB and %.3g ms in a net of %s, which is past --max-size or "
      "--max-latency; raise that, %sor cut it at an earlier layer with --featurizer-layer",
      static_cast<double>(cost.bytes()) / 1e6, cost.latency() * 1e3, Count(shape.folds(), "fold"),
      shape.folds() > 1 ? "set `folds: 1`, " : ""));
}

absl::Status CheckReplay(const v1::JobSpec& spec) {
  for (int iteration = 0; iteration < spec.replay_size(); ++iteration) {
    const auto& builders = spec.generator().pool().builders();
    const size_t newcomers =
        spec.generator().has_simple_dnn() ? 2 : std::ranges::count_if(builders, [&](auto& one) {
          return IsProposedIn(one, iteration);
        });
    size_t groups = 0;
    for (const int strategy : spec.strategies()) groups += strategy == spec.ALL ? 1 : newcomers;
    const size_t count =
        newcomers == 0 ? 0 : groups * spec.ensemblers_size() + (iteration > 0 ? 1 : 0);
    if (std::cmp_less(spec.replay(iteration), count)) continue;
    return BadInput("replay[", iteration, "] is ", spec.replay(iteration),
                    ", but that iteration has ", Count(count, "candidate"),
                    "; replay with the spec that made the list");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckFeasible(const v1::JobSpec& spec, const v1::DatasetHeader& header) {
  const v1::Head head = JoinHeads(header.heads());
  for (int i = 0; i < spec.generator().pool().builders_size(); ++i) {
    RETURN_IF_ERROR(At(PlaceOfBuilder(spec, i),
                       CheckBuilder(spec.generator().pool().builders(i), spec, header, head)));
  }
  for (const v1::Builder& builder : spec.recipe())
    RETURN_IF_ERROR(
        At("the recipe's " + Quote(builder.name()), CheckBuilder(builder, spec, header, head)));
  const TableShape shape = ShapeOf(header);
  RETURN_IF_ERROR(CheckGenerator(spec, shape));
  if (spec.has_featurizer() != header.has_featurizer())
    return BadInput(
        "the data set and the spec differ in their featurizer; prepare it with this same spec");
  RETURN_IF_ERROR(CheckFeaturizer(spec, shape));
  RETURN_IF_ERROR(CheckGoals(spec, header));
  if (WeighsLastLayers(spec) && header.split().folds() > 1)
    return BadInput("matrix weights need a single fold; prepare the data set with this same spec");
  if (!SelectsByUserMetric(spec)) {
    RETURN_IF_ERROR(
        At("selection.evaluator", CheckEvaluator(spec.selection().evaluator(), header.heads())));
  }
  return CheckReplay(spec);
}

}  // namespace accrete
