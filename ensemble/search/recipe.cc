#include "ensemble/search/recipe.h"

#include <algorithm>
#include <cmath>

#include "ensemble/generators/generator.h"
#include "ensemble/model/model_file.h"
#include "proto/spec/resolve.h"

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
v1::Builder AsTrained(const v1::SubnetworkReport& report, const TableShape& shape,
                      bool is_replicated) {
  v1::Builder builder = report.builder();
  builder.clear_last_iteration();
  builder.clear_every();
  if (builder.has_net()) ClearIdleOptions(*builder.mutable_net());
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
  return builder;
}

void SpellOutHeads(const v1::Manifest& manifest, v1::JobSpec& spec) {
  for (int h = 0; h < manifest.heads_size(); ++h) {
    const v1::Head& head = manifest.heads(h);
    const auto spell_out = [&](auto& options) {
      options.set_task(head.kind());
      if (head.kind() == v1::Head::BINARY) options.set_positive(head.classes(1));
    };
    h < spec.heads_size() ? spell_out(*spec.mutable_heads(h)) : spell_out(spec);
  }
}

}  // namespace

v1::JobSpec SpecLike(const v1::Manifest& manifest) {
  v1::JobSpec spec = manifest.spec();
  spec.clear_time();
  spec.clear_iterations();
  spec.clear_max_steps();
  spec.clear_patience();
  spec.clear_replay();
  spec.clear_recipe();
  SpellOutHeads(manifest, spec);
  const v1::Split& split = manifest.split();
  if (split.kind() == v1::Split::STRATIFIED || split.kind() == v1::Split::GROUPS ||
      split.kind() == v1::Split::HOLD_OUT)
    spec.set_folds(split.folds());

  const TableShape shape{.split = split};
  for (const v1::CandidateReport::Member& member :
       Winner(*manifest.iterations().rbegin())->members()) {
    for (const v1::IterationReport& iteration : manifest.iterations()) {
      const auto report =
          std::ranges::find(iteration.subnetworks(), member.name(), &v1::SubnetworkReport::name);
      if (report != iteration.subnetworks().end())
        *spec.add_recipe() = AsTrained(*report, shape, ReplicationOf(spec) != nullptr);
    }
  }
  TrimRecipe(spec);
  return spec;
}

void TrimRecipe(v1::JobSpec& spec) {
  auto& recipe = *spec.mutable_recipe();
  recipe.erase(std::remove_if(recipe.begin(), recipe.end(),
                              [&](const v1::Builder& builder) { return !Allows(spec, builder); }),
               recipe.end());
  // A net that learns from its elders, or reads them, waits for those before it.
  for (int place = 0, iteration = 0; place < recipe.size(); ++place) {
    if (place > 0 && NeedsElders(recipe[place].net())) ++iteration;
    recipe[place].set_first_iteration(iteration);
  }
}

}  // namespace accrete
