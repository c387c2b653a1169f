#include "proto/spec/resolve.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/options.h"

namespace accrete {
namespace {

constexpr absl::string_view kDefaultTime = "60s";

absl::Status ResolveLimits(v1::JobSpec& spec) {
  if (!spec.has_time() && !spec.has_iterations()) spec.set_time(std::string(kDefaultTime));
  if (!spec.has_time()) return absl::OkStatus();
  const std::string written = spec.time();
  if (!written.empty() && absl::ascii_isdigit(written.back())) spec.set_time(written + "s");
  const double seconds = TimeLimit(spec).value_or(0);
  if (seconds > 0 && std::isfinite(seconds)) return absl::OkStatus();
  return BadInput("the time ", Quote(written),
                  " is not a length of time; write it like 90s, 10m or 1h30m");
}

absl::Status CheckColumns(const v1::JobSpec& spec) {
  for (const std::string& role : {spec.weight(), spec.group(), spec.order_by()}) {
    if (role == spec.label())
      return BadInput("the label ", Quote(role), " cannot also give weights, groups or the order");
  }
  if (spec.has_order_by() && (spec.has_group() || spec.has_folds())) {
    return BadInput(
        "--order-by makes one forward split, so it cannot go with --group or `folds`; keep one");
  }
  if (spec.has_order_gap() && !spec.has_order_by()) return BadInput("--order-gap needs --order-by");
  std::set<std::string> names;
  for (const v1::ColumnSpec& column : spec.columns()) {
    if (!names.insert(column.name()).second)
      return BadInput("`columns` lists ", Quote(column.name()), " twice; keep one");
  }
  return absl::OkStatus();
}

absl::Status ResolvePool(v1::GeneratorSpec::Pool& pool) {
  if (pool.builders().empty())
    return BadInput("the generator's pool needs at least one of `builders`");
  std::set<std::string> names;
  for (v1::Builder& builder : *pool.mutable_builders()) {
    const std::string name = builder.name();
    const bool plain = std::ranges::all_of(name, [](char letter) {
      return absl::ascii_isalnum(letter) || letter == '_' || letter == '-';
    });
    if (name.empty() || !plain) {
      return BadInput("each builder needs a name of letters, digits, '_' and '-', unlike ",
                      Quote(name));
    }
    if (!names.insert(name).second)
      return BadInput("two builders are named ", Quote(name), "; rename one");
    if (builder.family_case() == v1::Builder::FAMILY_NOT_SET) {
      return BadInput("builder ", Quote(name), " needs either `net` or `boosted_trees`");
    }
    if (!builder.has_complexity()) builder.set_complexity(0);
    builder = ResolveBuilder(builder);
  }
  return absl::OkStatus();
}

absl::Status ResolveGenerator(v1::GeneratorSpec& generator) {
  if (generator.has_pool()) return ResolvePool(*generator.mutable_pool());
  if (!generator.has_simple_dnn()) {
    generator.mutable_portfolio();
    return absl::OkStatus();
  }
  v1::NetRecipe& net = *generator.mutable_simple_dnn()->mutable_net();
  if (!net.hidden().empty()) {
    return BadInput(
        "simple_dnn chooses `hidden` itself; set its `width` and `initial_layers` instead");
  }
  if (!net.has_activation()) net.set_activation(v1::ActivationLayer::RELU);
  if (!net.has_initializer()) net.set_initializer(v1::DenseLayer::GLOROT_UNIFORM);
  return absl::OkStatus();
}

// Strategies and ensemblers name the candidates, so each may appear only once.
absl::Status ResolveCandidates(v1::JobSpec& spec) {
  if (spec.strategies().empty()) {
    const bool pool = spec.generator().has_portfolio() && !spec.force_grow();
    spec.add_strategies(pool ? v1::JobSpec::POOL : v1::JobSpec::GROW);
  }
  if (std::ssize(std::set(spec.strategies().begin(), spec.strategies().end())) <
      spec.strategies_size()) {
    return BadInput("a strategy is listed twice; keep one");
  }
  if (spec.ensemblers().empty()) spec.add_ensemblers()->mutable_complexity_regularized();
  std::set<std::string> kinds;
  for (const v1::EnsemblerSpec& ensembler : spec.ensemblers()) {
    const std::string kind = ChosenKind(ensembler);
    if (kind.empty()) return BadInput("each ensembler must be `complexity_regularized` or `mean`");
    if (!kinds.insert(kind).second)
      return BadInput("the ensembler ", kind, " is listed twice; keep one");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::JobSpec> ResolveSpec(v1::JobSpec spec) {
  RETURN_IF_ERROR(CheckRanges(spec));
  if (spec.label().empty()) return BadInput("name the column to predict with --label");
  RETURN_IF_ERROR(CheckColumns(spec));
  RETURN_IF_ERROR(ResolveLimits(spec));
  RETURN_IF_ERROR(ResolveGenerator(*spec.mutable_generator()));
  RETURN_IF_ERROR(ResolveCandidates(spec));
  FillDefaults(spec);
  return spec;
}

v1::Builder ResolveBuilder(v1::Builder builder) {
  if (builder.has_net()) {
    builder.mutable_net()->mutable_optimizer();
    builder.mutable_net()->mutable_schedule();
  }
  if (!builder.has_complexity()) {
    builder.set_complexity(std::sqrt(builder.has_net() ? builder.net().hidden_size()
                                                       : builder.boosted_trees().depth()));
  }
  FillDefaults(builder);
  return builder;
}

std::optional<double> TimeLimit(const v1::JobSpec& spec) {
  absl::Duration limit;
  if (!absl::ParseDuration(spec.time(), &limit)) return std::nullopt;
  return absl::ToDoubleSeconds(limit);
}

}  // namespace accrete
