#include "ensemble/model/featurizer.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/net_cut.h"
#include "subnetworks/net/graph_measure.h"
#include "subnetworks/net/plan.h"
#include "table/encode/shared_features.h"
#include "table/schema/categories.h"

namespace accrete {
namespace {

constexpr int kBatchSize = 64;

struct MemberNet {
  std::string member;
  SoundNet sound;
  double weight = 0;

  const v1::Graph& graph() const { return sound.net.graph; }
  bool Has(const std::string& layer) const {
    return std::ranges::count(graph().layers(), layer, &v1::Layer::name) > 0;
  }
  // Dense layers after convolutions keep little but what tells their own classes apart.
  std::string DefaultLayer() const {
    if (std::string layer = LayerAfterConvolutions(graph()); !layer.empty()) return layer;
    const std::string layer = LayerUnderOutput(graph());
    return HasLearned(graph(), layer) ? layer : "";
  }
};

// The weightiest first. Members that only pass predictions on are no nets to the user.
absl::StatusOr<std::vector<MemberNet>> ListNets(const ModelFile& file) {
  std::vector<MemberNet> nets;
  for (size_t fold = 0; const v1::Manifest::Member& member : file.manifest.members()) {
    const std::string where = "the member " + Quote(member.name()) + " is damaged";
    ASSIGN_OR_RETURN(const FoldModel model, At(where, UnpackFoldModel(file.folds[fold])));
    fold += file.manifest.split().folds();
    const Net* net = std::get_if<Net>(&model.family);
    if (net == nullptr || net->parameters.size() == 0) continue;
    ASSIGN_OR_RETURN(SoundNet sound, At(where, SoundNet::Of(model, file.manifest.schema())));
    double norm = 0;
    for (const v1::HeadWeights& weights : member.weights()) {
      for (const double weight : weights.values()) norm += std::abs(weight);
    }
    nets.push_back({member.name(), std::move(sound), std::isnan(norm) ? 0 : norm});
  }
  std::ranges::stable_sort(nets, std::greater(), &MemberNet::weight);
  return nets;
}

std::string ListLayers(std::span<const MemberNet> nets) {
  constexpr size_t kMostNets = 4;
  const auto quote = [](std::string* out, const v1::Layer& layer) { *out += Quote(layer.name()); };
  std::vector<std::string> lists;
  for (const MemberNet& net : nets.first(std::min(nets.size(), kMostNets)))
    lists.push_back(Quote(net.member) + " has " + absl::StrJoin(net.graph().layers(), ", ", quote));
  if (nets.size() > kMostNets) lists.emplace_back("`accrete inspect` lists the other nets");
  return absl::StrJoin(lists, "; ");
}

absl::StatusOr<const MemberNet*> ChooseNet(std::span<const MemberNet> nets,
                                           const v1::FeaturizerSpec& spec) {
  if (nets.empty())
    return BadInput("no member of the model is a net; fit one with --families nets");
  if (spec.has_member()) {
    const auto named = std::ranges::find(nets, spec.member(), &MemberNet::member);
    const auto quote = [](std::string* out, const MemberNet& net) { *out += Quote(net.member); };
    if (named == nets.end()) {
      return BadInput("the model has no net ", Quote(spec.member()), "; its nets are ",
                      absl::StrJoin(nets, ", ", quote));
    }
    nets = {&*named, 1};
  }
  const auto found = std::ranges::find_if(nets, [&](const MemberNet& net) {
    return spec.has_layer() ? net.Has(spec.layer()) : !net.DefaultLayer().empty();
  });
  if (found != nets.end()) return &*found;
  if (spec.has_layer())
    return BadInput("there is no layer ", Quote(spec.layer()), "; ", ListLayers(nets));
  return BadInput("there is no hidden layer; fit a model with --families nets, or name a layer: ",
                  ListLayers(nets));
}

void Renumber(const std::function<int(int)>& place_of, v1::Feature& feature) {
  feature.set_field(place_of(feature.field()));
  if (feature.has_cross())
    feature.mutable_cross()->set_other_field(place_of(feature.cross().other_field()));
  if (!feature.has_arithmetic()) return;
  for (v1::Feature::Arithmetic::Step& step : *feature.mutable_arithmetic()->mutable_steps())
    step.set_field(place_of(step.field()));
}

// Moves features from one schema to another, in which `column_of` places each column they read.
void MoveFeatures(const v1::Schema& from, const v1::Schema& to, const std::map<int, int>& column_of,
                  std::vector<v1::Feature>& features) {
  const std::vector<Field> fields = FieldsOf(from);
  const std::vector<Field> others = FieldsOf(to);
  const auto first_of = [](const std::vector<Field>& list, int column) {
    return static_cast<int>(std::ranges::lower_bound(list, column, {}, &Field::column) -
                            list.begin());
  };
  const auto place_of = [&](int field) {
    const int column = fields[field].column;
    return field - first_of(fields, column) + first_of(others, column_of.at(column));
  };
  for (v1::Feature& feature : features) Renumber(place_of, feature);
}

// Gives each of the categories of `now` the value that the feature gave that spelling in `then`.
void Recode(const v1::Column& then, const v1::Column& now, v1::Feature& feature) {
  const CategoryIndex index(then.categories());
  v1::Feature::Lookup lookup;
  lookup.set_unseen(feature.lookup().unseen());
  for (const std::string& category : now.categories()) {
    const double code = index.Find(category);
    if (feature.has_indicator()) {
      lookup.add_values(code == feature.indicator().category() ? 1 : 0);
    } else {
      lookup.add_values(std::isnan(code) ? lookup.unseen()
                                         : feature.lookup().values(static_cast<int>(code)));
    }
  }
  *feature.mutable_lookup() = std::move(lookup);
}

absl::Status CheckAlike(const v1::Column& then, const v1::Column& now) {
  const std::string reads = "it reads " + Quote(then.name());
  if (now.monotone() != v1::Column::FREE)
    return BadInput(reads, " in no particular direction, so --monotone cannot hold; drop one");
  if (now.is_reserved())
    return BadInput(reads, ", which this job takes for predictions; rename that column");
  if (now.type() == then.type() && std::ranges::equal(now.shape(), then.shape()))
    return absl::OkStatus();
  return BadInput(reads, " with the type ", v1::Column::Type_Name(then.type()), " and the shape [",
                  absl::StrJoin(then.shape(), ", "), "], but here it has ",
                  v1::Column::Type_Name(now.type()), " and [", absl::StrJoin(now.shape(), ", "),
                  "]; bring the cells to the first");
}

std::vector<Blob> Serialize(const std::vector<v1::Feature>& features) {
  std::vector<Blob> packed;
  packed.reserve(features.size());
  for (const v1::Feature& feature : features)
    packed.push_back(Blob::Own(feature.SerializeAsString()));
  return packed;
}

}  // namespace

absl::StatusOr<std::vector<NetOutline>> OutlineNets(const ModelFile& file) {
  ASSIGN_OR_RETURN(const std::vector<MemberNet> nets, ListNets(file));
  std::vector<NetOutline> outlines;
  for (const MemberNet& net : nets) {
    NetOutline outline{.member = net.member, .default_layer = net.DefaultLayer()};
    for (int place = 0; place < net.graph().layers_size(); ++place)
      outline.layers.push_back({net.graph().layers(place).name(), net.sound.widths[place]});
    outlines.push_back(std::move(outline));
  }
  return outlines;
}

struct Featurizer::Runner {
  explicit Runner(const v1::Schema& schema) : features(schema) {}

  SharedFeatures features;
  std::vector<int> places;
  Plan::Shape shape;
  tbb::enumerable_thread_specific<std::optional<Plan>> plans;
};

absl::StatusOr<Featurizer> Featurizer::Cut(const ModelFile& file, const v1::FeaturizerSpec& spec) {
  ASSIGN_OR_RETURN(const std::vector<MemberNet> nets, ListNets(file));
  ASSIGN_OR_RETURN(const MemberNet* chosen, ChooseNet(nets, spec));
  SoundNet part = CutNet(chosen->sound, spec.has_layer() ? spec.layer() : chosen->DefaultLayer());
  Featurizer cut;
  cut.member_ = chosen->member;
  cut.width_ = part.widths.back();
  const v1::Schema& whole = file.manifest.schema();
  std::map<int, int> column_of;
  for (const int column : part.ColumnsIn(whole)) {
    column_of[column] = cut.schema_.columns_size();
    *cut.schema_.add_columns() = whole.columns(column);
  }
  cut.net_ = std::move(part.net);
  cut.features_ = std::move(part.features);
  MoveFeatures(whole, cut.schema_, column_of, cut.features_);

  cut.runner_ = std::make_shared<Runner>(cut.schema_);
  Runner& runner = *cut.runner_;
  ASSIGN_OR_RETURN(runner.places, runner.features.Add(Serialize(cut.features_)));
  runner.shape = {static_cast<int>(runner.places.size()), kBatchSize};
  ASSIGN_OR_RETURN(runner.plans.local(), Plan::Compile(cut.net_.graph, runner.shape));
  return cut;
}

Matrix<float> Featurizer::Embed(const Table& table, Rows rows) const {
  Matrix<float> values(rows.size(), width_);
  const auto embed_batch = [&](size_t begin) {
    const Rows batch = rows.subspan(begin, std::min<size_t>(kBatchSize, rows.size() - begin));
    const Matrix<float> encoded =
        runner_->features.Encode(table, batch, kernels::RoundUpToLanes(batch.size()));
    std::optional<Plan>& plan = runner_->plans.local();
    // It compiled when it was cut.
    if (!plan) plan = *Plan::Compile(net_.graph, runner_->shape);
    const Matrix<float> outputs = plan->Predict(
        net_.parameters.As<float>(), EncodedRows{encoded, runner_->places, batch.size()});
    std::ranges::copy(outputs.values(), values[begin].begin());
  };
  // A thread that waits within its plan must not take up another batch.
  tbb::parallel_for(size_t{0}, rows.size(), size_t{kBatchSize}, [&](size_t begin) {
    tbb::this_task_arena::isolate([&] { embed_batch(begin); });
  });
  return values;
}

absl::StatusOr<Blob> Featurizer::PackFor(const v1::Schema& other, bool fine_tune) const {
  std::map<int, int> column_of;
  for (int place = 0; place < schema_.columns_size(); ++place) {
    const v1::Column& column = schema_.columns(place);
    const auto found = std::ranges::find(other.columns(), column.name(), &v1::Column::name);
    if (found == other.columns().end()) {
      return BadInput("it reads ", Quote(column.name()),
                      ", which this job ignores or takes for a label, a weight or a group; make "
                      "that an input, or choose a layer that does not read it");
    }
    RETURN_IF_ERROR(CheckAlike(column, *found));
    column_of[place] = static_cast<int>(found - other.columns().begin());
  }
  const std::vector<Field> fields = FieldsOf(schema_);
  std::vector<v1::Feature> features = features_;
  for (v1::Feature& feature : features) {
    const int place = fields[feature.field()].column;
    const v1::Column& column = schema_.columns(place);
    // The months and weekdays of dates have fixed codes.
    if ((feature.has_indicator() || feature.has_lookup()) && column.type() != v1::Column::DATE)
      Recode(column, other.columns(column_of[place]), feature);
  }
  MoveFeatures(schema_, other, column_of, features);
  // Only trees cross categories, whose pairs of codes would be wrong here.
  if (std::ranges::any_of(features, [others = FieldsOf(other)](const v1::Feature& feature) {
        return feature.has_cross() || !Fits(feature, others);
      })) {
    return BadInput("its features do not fit this table's columns; choose another model");
  }
  Net net = net_;
  for (v1::Layer& layer : *net.graph.mutable_layers()) layer.set_is_frozen(!fine_tune);
  return PackFoldModel({.features = Serialize(features), .family = std::move(net)});
}

v1::FeaturizerOutline Featurizer::Outline(bool fine_tune) const {
  // It compiled when it was cut.
  const NetSize size = GraphMeasure::Of(net_.graph)->size();
  v1::FeaturizerOutline outline;
  for (const v1::Column& column : schema_.columns()) outline.add_columns(column.name());
  outline.set_width(width_);
  outline.set_parameters(static_cast<uint64_t>(size.parameters));
  outline.set_multiplications(static_cast<uint64_t>(size.multiplications));
  outline.set_values(static_cast<uint64_t>(size.values));
  outline.set_is_frozen(!fine_tune);
  return outline;
}

}  // namespace accrete
