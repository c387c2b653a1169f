#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "proto/spec/parts.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

using Portfolio = v1::GeneratorSpec::Portfolio;

absl::Status CheckFamilies(const v1::JobSpec& spec) {
  for (const v1::Builder* builder : BuildersOf(spec)) {
    if (Allows(spec, *builder)) continue;
    return BadInput("the builder ", Quote(builder->name()),
                    " is of none of --families; leave it out, or add its family");
  }
  if (spec.generator().has_simple_dnn() && !Allows(spec, v1::JobSpec::NETS))
    return BadInput("simple_dnn grows nets, which --families rules out; keep one");
  const auto has = [&](Portfolio::Part part, v1::JobSpec::Family family) {
    return Allows(spec, part) && Allows(spec, family);
  };
  if (has(Portfolio::NETS, v1::JobSpec::LINEAR) ||
      has(Portfolio::BOOSTED_TREES, v1::JobSpec::BOOSTED_TREES) ||
      has(Portfolio::EXTRA_TREES, v1::JobSpec::EXTRA_TREES)) {
    return absl::OkStatus();
  }
  return BadInput("the portfolio cannot be `without` all ",
                  spec.families().empty() ? "three families" : "of --families", "; keep one");
}

absl::Status CheckMonotone(const v1::JobSpec& spec) {
  for (const v1::EnsemblerSpec& ensembler : spec.ensemblers()) {
    if (ensembler.complexity_regularized().negative() || WeighsLastLayers(ensembler)) {
      return BadInput(
          "a negative weight would turn a monotone member round; leave out `negative` and matrix "
          "weights, or --monotone");
    }
  }
  for (const v1::Builder* builder : BuildersOf(spec)) {
    if (!builder->has_predictions()) continue;
    return BadInput("the predictions of ", Quote(builder->name()),
                    " need not be monotone; leave that builder out, or --monotone");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckConstraints(const v1::JobSpec& spec) {
  RETURN_IF_ERROR(CheckFamilies(spec));
  return HasMonotoneColumns(spec) ? CheckMonotone(spec) : absl::OkStatus();
}

bool Allows(const v1::JobSpec& spec, v1::JobSpec::Family family) {
  return spec.families().empty() || std::ranges::count(spec.families(), family) > 0 ||
         (family == v1::JobSpec::LINEAR && Allows(spec, v1::JobSpec::NETS));
}

bool Allows(const v1::JobSpec& spec, const v1::Builder& builder) {
  if (builder.has_boosted_trees()) return Allows(spec, v1::JobSpec::BOOSTED_TREES);
  if (builder.has_extra_trees()) return Allows(spec, v1::JobSpec::EXTRA_TREES);
  if (builder.has_predictions()) return spec.families().empty();
  const v1::NetRecipe& net = builder.net();
  const bool is_linear = net.hidden().empty() && net.layers().empty() && !net.has_periodic() &&
                         net.arithmetic() == 0 && !net.has_convolutions();
  return Allows(spec, is_linear ? v1::JobSpec::LINEAR : v1::JobSpec::NETS);
}

bool Allows(const v1::JobSpec& spec, Portfolio::Part part) {
  return std::ranges::count(spec.generator().portfolio().without(), part) == 0;
}

bool HasMonotoneColumns(const v1::JobSpec& spec) {
  return std::ranges::any_of(spec.columns(), [](const v1::ColumnSpec& column) {
    return column.monotone() != v1::Column::FREE;
  });
}

}  // namespace accrete
