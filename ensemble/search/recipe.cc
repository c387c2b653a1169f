#include "ensemble/search/recipe.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ensemble/model/model_file.h"
#include "ensemble/search/pool.h"
#include "proto/spec/resolve.h"
#include "subnetworks/training/estimates.h"
#include "table/schema/categories.h"

namespace accrete {
namespace {

// Generators pass these on from deeper nets, but a spec may have no option that does nothing.
void ClearIdleOptions(v1::NetRecipe& net) {
  if (std::ranges::adjacent_find(net.hidden()) == net.hidden().end()) net.clear_residual();
  if (!net.hidden().empty()) return;
  net.clear_activation();
  net.clear_dropout();
  net.clear_initializer();
  net.clear_connections();
}

// A time limit may have cut a member short. What earned its weight is the training that it had.
void ShortenAsTrained(const v1::SubnetworkReport& report, const TableShape& shape,
                      bool is_replicated, v1::Builder& builder) {
  const double steps = std::clamp(std::ceil(report.steps()), 1.0, 1e6);
  if (builder.has_extra_trees()) {
    v1::ExtraTreesRecipe& forest = *builder.mutable_extra_trees();
    forest.set_trees(std::min(forest.trees(), static_cast<int>(steps)));
  } else if (builder.has_boosted_trees()) {
    v1::BoostedTreesRecipe& trees = *builder.mutable_boosted_trees();
    if (steps * (1 - report.best_at()) < 0.5 * trees.patience())
      trees.set_rounds(static_cast<int>(steps));
  } else if (builder.has_net() && !builder.net().has_steps() && !is_replicated &&
             !builder.has_file()) {
    v1::NetRecipe& net = *builder.mutable_net();
    const double per_epoch =
        std::max(std::floor(TrainingRows(builder, shape) / net.batch_size()), 1.0);
    const double epochs = std::ceil(report.steps() / per_epoch);
    if (epochs >= 1 && epochs < 0.9 * net.epochs()) net.set_epochs(static_cast<int>(epochs));
  }
}

void ListRecipe(const v1::Manifest& manifest, v1::JobSpec& spec) {
  spec.clear_recipe();
  const v1::CandidateReport* winner = Winner(*manifest.iterations().rbegin());
  for (const v1::IterationReport& iteration : manifest.iterations()) {
    for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
      if (FindMember(winner, report.name()) == nullptr) continue;
      if (std::ranges::count(spec.foreign_members(), report.builder().name()) > 0) continue;
      v1::Builder& builder = *spec.add_recipe() = report.builder();
      builder.clear_last_iteration();
      builder.clear_every();
      if (builder.has_net()) ClearIdleOptions(*builder.mutable_net());
      // One month in a hurry must not shorten a recipe for good.
      if (iteration.iteration() >= RecipeIterations(manifest.spec()))
        ShortenAsTrained(report, {.split = manifest.split()}, ReplicationOf(spec) != nullptr,
                         builder);
    }
  }
}

void TakeOverSplit(const v1::Split& split, const v1::JobSpec& given, bool keeps_split,
                   v1::JobSpec& spec) {
  // The spec's own number stands, though a month with few events may have had fewer folds.
  if (!spec.has_folds() && split.kind() != v1::Split::FORWARD &&
      split.kind() != v1::Split::VALIDATION_FILE)
    spec.set_folds(split.folds());
  if (!keeps_split || given.has_order_by()) {
    spec.clear_folds();
    spec.clear_group();
  }
  if (!keeps_split || given.has_group() || given.has_folds()) {
    spec.clear_order_by();
    spec.clear_order_gap();
  }
}

// What was said of one class keeps its meaning once the other is the event.
void SwapEvent(v1::JobSpec& spec) {
  for (v1::ColumnSpec& column : *spec.mutable_columns()) {
    if (column.monotone() == v1::Column::FREE) continue;
    column.set_monotone(column.monotone() == v1::Column::INCREASING ? v1::Column::DECREASING
                                                                    : v1::Column::INCREASING);
  }
  if (spec.has_threshold()) spec.set_threshold(1 - spec.threshold());
  if (spec.metric().name() != v1::Metric::COST || !spec.metric().costs().empty()) return;
  const v1::MetricSpec before = spec.metric();
  v1::MetricSpec& metric = *spec.mutable_metric();
  metric.set_fp(before.has_fn() ? before.fn() : 1);
  metric.set_fn(before.has_fp() ? before.fp() : 1);
  metric.set_tp(before.tn());
  metric.set_tn(before.tp());
}

void TakeOverHeads(const v1::Manifest& manifest, const v1::JobSpec& given, v1::JobSpec& spec) {
  for (int h = 0; h < std::min(spec.heads_size(), manifest.heads_size()); ++h)
    spec.mutable_heads(h)->set_task(manifest.heads(h).kind());
  const v1::Head& head = manifest.heads(0);
  if (spec.heads().empty()) spec.set_task(head.kind());
  if (given.has_task() && given.task() != head.kind()) {
    spec.clear_positive();
    spec.clear_threshold();
  }
  if (head.kind() == v1::Head::BINARY && given.has_positive() &&
      CategoryIndex(head.classes()).Find(given.positive()) == 0)
    SwapEvent(spec);
}

void Override(v1::JobSpec given, v1::JobSpec& spec) {
  // An option for one column must not take away the constraints on the others.
  for (const v1::ColumnSpec& column : given.columns()) {
    const auto earlier =
        std::ranges::find(*spec.mutable_columns(), column.name(), &v1::ColumnSpec::name);
    (earlier == spec.mutable_columns()->end() ? *spec.add_columns() : *earlier).MergeFrom(column);
  }
  given.clear_columns();
  spec.mutable_ignore()->MergeFrom(given.ignore());
  given.clear_ignore();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::JobSpec::GetReflection()->ListFields(given, &fields);
  for (const auto* field : fields) v1::JobSpec::GetReflection()->ClearField(&spec, field);
  spec.MergeFrom(given);
}

// Leaves what the families and the task allow, in iterations without a gap.
void TrimRecipe(v1::JobSpec& spec) {
  v1::Head head;
  head.set_kind(spec.task());
  const bool bars_extra_trees = spec.task() != v1::Head::AUTO && !IsPlain(head);
  auto& recipe = *spec.mutable_recipe();
  recipe.erase(std::remove_if(recipe.begin(), recipe.end(),
                              [&](const v1::Builder& builder) {
                                return !Allows(spec, builder) ||
                                       (bars_extra_trees && builder.has_extra_trees());
                              }),
               recipe.end());
  // A net that learns from its elders, or reads them, waits for those before it.
  for (int place = 0, iteration = 0; place < recipe.size(); ++place) {
    if (place > 0 && NeedsElders(recipe[place].net())) ++iteration;
    recipe[place].set_first_iteration(iteration);
  }
}

}  // namespace

v1::JobSpec SpecLike(const v1::Manifest& manifest, const v1::JobSpec& given, bool keeps_split) {
  v1::JobSpec spec = manifest.spec();
  spec.clear_time();
  spec.clear_iterations();
  spec.clear_max_steps();
  spec.clear_patience();
  spec.clear_replay();
  // The user's code found the recipe, and is not there to retrain it.
  if (SelectsByUserMetric(spec)) spec.clear_selection();
  if (spec.generator().has_user()) spec.clear_generator();
  spec.clear_user_metrics();
  ListRecipe(manifest, spec);
  spec.clear_foreign_members();
  TakeOverSplit(manifest.split(), given, keeps_split, spec);
  TakeOverHeads(manifest, given, spec);
  Override(given, spec);
  TrimRecipe(spec);
  return spec;
}

}  // namespace accrete
