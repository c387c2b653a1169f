#include "proto/spec/resolve.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/options.h"

namespace accrete {
namespace {

constexpr absl::string_view kDefaultTime = "60s";

std::optional<double> ParseSeconds(const std::string& text) {
  absl::Duration length;
  if (!absl::ParseDuration(text, &length)) return std::nullopt;
  return absl::ToDoubleSeconds(length);
}

bool IsPositive(std::optional<double> value) { return value > 0 && std::isfinite(*value); }

std::string WithUnit(const std::string& time) {
  return !time.empty() && absl::ascii_isdigit(time.back()) ? time + "s" : time;
}

absl::Status ResolveLimits(v1::JobSpec& spec) {
  if (!spec.has_time() && !spec.has_iterations()) spec.set_time(std::string(kDefaultTime));
  if (!spec.has_time()) return absl::OkStatus();
  RETURN_IF_ERROR(ParseTime(spec.time()).status());
  spec.set_time(WithUnit(spec.time()));
  return absl::OkStatus();
}

absl::Status CheckBounds(const v1::JobSpec& spec) {
  if (spec.has_max_size() && !IsPositive(SizeLimit(spec))) {
    return BadInput("--max-size needs a size with its unit, like 500kB or 20MB, not ",
                    Quote(spec.max_size()));
  }
  if (spec.has_max_latency() && !IsPositive(LatencyLimit(spec))) {
    return BadInput("--max-latency needs a time with its unit, like 200us or 1ms, not ",
                    Quote(spec.max_latency()));
  }
  return absl::OkStatus();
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
  if (spec.has_group() && spec.has_folds() && spec.folds() == 0)
    return BadInput("`folds: 0` holds no rows out, so it cannot go with --group; keep one");
  if (spec.has_order_gap() && !spec.has_order_by()) return BadInput("--order-gap needs --order-by");
  std::set<std::string> names;
  for (const v1::ColumnSpec& column : spec.columns()) {
    if (!names.insert(column.name()).second)
      return BadInput("`columns` lists ", Quote(column.name()), " twice; keep one");
  }
  return absl::OkStatus();
}

absl::Status CheckPlacement(const v1::JobSpec& spec) {
  const v1::PlacementSpec::Replication* options = ReplicationOf(spec);
  if (options == nullptr || options->staleness() == 0 ||
      options->staleness() >= options->replicas() - 1) {
    return absl::OkStatus();
  }
  return BadInput("a `staleness` of ", options->staleness(), " keeps at most ",
                  options->staleness() + 1, " replicas busy; make it at least ",
                  options->replicas() - 1, ", or 0 for synchronous steps");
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
      return BadInput("builder ", Quote(name), " needs `net`, `boosted_trees` or `extra_trees`");
    }
    if (builder.log_link() && builder.has_extra_trees())
      return BadInput("builder ", Quote(name), ": extra trees have no `log_link`; leave it out");
    if (!builder.has_complexity()) builder.set_complexity(0);
    builder = ResolveBuilder(builder);
  }
  return absl::OkStatus();
}

absl::Status ResolveGenerator(v1::GeneratorSpec& generator) {
  if (generator.has_pool()) return ResolvePool(*generator.mutable_pool());
  if (!generator.has_simple_dnn()) {
    using Portfolio = v1::GeneratorSpec::Portfolio;
    const auto& without = generator.mutable_portfolio()->without();
    for (const int family : {Portfolio::NETS, Portfolio::BOOSTED_TREES, Portfolio::EXTRA_TREES}) {
      if (std::ranges::count(without, family) == 0) return absl::OkStatus();
    }
    return BadInput("the portfolio cannot be `without` all three families; keep one");
  }
  v1::NetRecipe& net = *generator.mutable_simple_dnn()->mutable_net();
  if (!net.hidden().empty()) {
    return BadInput(
        "simple_dnn chooses `hidden` itself; set its `width` and `initial_layers` instead");
  }
  if (!net.has_activation()) net.set_activation(v1::DenseLayer::RELU);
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
  RETURN_IF_ERROR(CheckBounds(spec));
  RETURN_IF_ERROR(CheckPlacement(spec));
  RETURN_IF_ERROR(ResolveCandidates(spec));
  FillDefaults(spec);
  return spec;
}

v1::Builder ResolveBuilder(v1::Builder builder) {
  constexpr int kUsualExtraTreeDepth = 16;
  int depth = kUsualExtraTreeDepth;
  if (builder.has_net()) {
    builder.mutable_net()->mutable_optimizer();
    builder.mutable_net()->mutable_schedule();
    depth = builder.net().hidden_size();
  } else if (builder.has_boosted_trees()) {
    builder.mutable_boosted_trees()->mutable_features();
    depth = builder.boosted_trees().depth();
  } else {
    builder.mutable_extra_trees()->mutable_features();
  }
  if (!builder.has_complexity()) builder.set_complexity(std::sqrt(depth));
  FillDefaults(builder);
  return builder;
}

const v1::PlacementSpec::Replication* ReplicationOf(const v1::JobSpec& spec) {
  const v1::PlacementSpec& placement = spec.placement();
  if (placement.has_replication()) return &placement.replication();
  return placement.round_robin().has_groups() ? &placement.round_robin().groups() : nullptr;
}

absl::StatusOr<double> ParseTime(const std::string& text) {
  const std::optional<double> seconds = ParseSeconds(WithUnit(text));
  if (IsPositive(seconds)) return *seconds;
  return BadInput("the time ", Quote(text),
                  " is not a length of time; write it like 90s, 10m or 1h30m");
}

std::optional<double> TimeLimit(const v1::JobSpec& spec) { return ParseSeconds(spec.time()); }

std::optional<double> SizeLimit(const v1::JobSpec& spec) {
  const std::string text = absl::AsciiStrToLower(spec.max_size());
  for (const auto& [unit, bytes] : {std::pair<absl::string_view, double>{"kb", 1e3},
                                    {"mb", 1e6},
                                    {"gb", 1e9},
                                    {"kib", 0x1p10},
                                    {"mib", 0x1p20},
                                    {"gib", 0x1p30},
                                    {"k", 1e3},
                                    {"m", 1e6},
                                    {"g", 1e9},
                                    {"b", 1}}) {
    double count = 0;
    if (absl::EndsWith(text, unit) &&
        absl::SimpleAtod(text.substr(0, text.size() - unit.size()), &count))
      return std::min(count * bytes, 1e18);
  }
  return std::nullopt;
}

std::optional<double> LatencyLimit(const v1::JobSpec& spec) {
  return ParseSeconds(absl::StrReplaceAll(spec.max_latency(), {{"µ", "u"}, {" ", ""}}));
}

}  // namespace accrete
