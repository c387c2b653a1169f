#include "ensemble/report/describe_recipe.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

std::string DescribeFeatures(const v1::TreeFeatures& features) {
  return features.arithmetic() + features.crosses() > 0 ? ", derived features" : "";
}

std::string DescribeConvolutions(const v1::ConvolutionsSpec& stages) {
  return absl::StrCat("convolutions ", absl::StrJoin(stages.filters(), "-"),
                      stages.depth() > 1 ? absl::StrCat(" of depth ", stages.depth()) : "",
                      stages.ending() == v1::ConvolutionsSpec::POOL ? ", pooled" : "");
}

// Those that change what a net can see, and not only its scale.
std::string DescribeProcessors(const v1::NetRecipe& net) {
  std::string text;
  for (const v1::ProcessorSpec& processor : net.processors()) {
    if (processor.has_resize()) text += ", resized";
    if (processor.has_crop()) text += ", cropped";
    if (processor.has_random_crop()) text += ", random crops";
    if (processor.has_random_shift()) text += ", shifts";
    if (processor.has_random_flip()) text += ", flips";
  }
  return text;
}

std::string DescribeNet(const v1::NetRecipe& net) {
  std::string shape = net.hidden().empty() ? "linear" : "net " + absl::StrJoin(net.hidden(), "-");
  if (net.has_convolutions())
    shape = absl::StrCat(DescribeConvolutions(net.convolutions()), ", then ", shape);
  if (!net.layers().empty()) shape = "net of " + Count(net.layers_size(), "layer");
  return absl::StrCat(
      shape, DescribeProcessors(net), net.has_periodic() ? ", periodic" : "",
      net.ranks() ? ", ranks" : "", net.arithmetic() > 0 ? ", derived features" : "",
      ReadsFrozenLayers(net) ? ", connected" : "", net.has_distillation() ? ", distilled" : "",
      net.has_slow_copy() ? ", slow copy" : "", ", ",
      net.has_steps() ? Count(net.steps(), "step") : Count(net.epochs(), "epoch"));
}

std::string DescribeFamily(const v1::Builder& builder) {
  if (const v1::BoostedTreesRecipe& trees = builder.boosted_trees(); builder.has_boosted_trees()) {
    return absl::StrCat("boosted trees, depth ", trees.depth(), ", rate ", trees.learning_rate(),
                        DescribeFeatures(trees.features()));
  }
  if (const v1::ExtraTreesRecipe& forest = builder.extra_trees(); builder.has_extra_trees())
    return Count(forest.trees(), "extra tree") + DescribeFeatures(forest.features());
  if (!builder.has_predictions()) return DescribeNet(builder.net());
  if (!builder.predictions().columns().empty()) return "given predictions";
  return builder.predictions().model().empty() ? "a scikit-learn estimator" : "an earlier model";
}

}  // namespace

std::string DescribeRecipe(const v1::Builder& builder) {
  const bool is_capped = builder.has_max_steps() && (!builder.net().has_steps() ||
                                                     builder.max_steps() < builder.net().steps());
  return absl::StrCat(
      DescribeFamily(builder), is_capped ? ", at most " + Count(builder.max_steps(), "step") : "",
      builder.log_link() ? ", log link" : "",
      builder.has_max_rows() ? ", " + Count(builder.max_rows(), "row") : "",
      builder.has_sample() ? ", sampled" : "",
      builder.columns().empty() ? "" : ", " + Count(builder.columns_size(), "column"),
      builder.has_file() ? ", own file" : "");
}

}  // namespace accrete
