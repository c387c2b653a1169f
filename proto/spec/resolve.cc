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
#include "base/numbers.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/options.h"
#include "proto/spec/parts.h"

namespace accrete {
namespace {

constexpr absl::string_view kDefaultTime = "60s";

std::optional<double> ParseSeconds(const std::string& text) {
  absl::Duration length;
  if (!absl::ParseDuration(text, &length)) return std::nullopt;
  return absl::ToDoubleSeconds(length);
}

std::string WithUnit(const std::string& time) {
  return !time.empty() && absl::ascii_isdigit(time.back()) ? time + "s" : time;
}

absl::Status CheckBounds(const v1::JobSpec& spec) {
  if (spec.has_max_size() && !IsPositive(SizeLimit(spec).value_or(0))) {
    return BadInput("--max-size needs a size with its unit, like 500kB or 20MB, not ",
                    Quote(spec.max_size()));
  }
  if (spec.has_max_latency() && !IsPositive(LatencyLimit(spec).value_or(0))) {
    return BadInput("--max-latency needs a time with its unit, like 200us or 1ms, not ",
                    Quote(spec.max_latency()));
  }
  return absl::OkStatus();
}

absl::Status CheckColumns(const v1::JobSpec& spec) {
  const std::vector<std::string> labels = LabelColumns(spec);
  for (const std::string& role : {spec.weight(), spec.group(), spec.order_by()}) {
    if (!role.empty() && std::ranges::count(labels, role) > 0)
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

absl::Status CheckEnding(const v1::JobSpec& spec) {
  if (spec.has_max_steps() && spec.lookahead() > 0) {
    return BadInput(
        "`max_steps` counts each iteration before the next begins, so it cannot go with "
        "`lookahead`; keep one");
  }
  if (!spec.has_iterations()) return absl::OkStatus();
  return RefuseOptions(spec, {"patience"}, "the job has a limit on iterations");
}

}  // namespace

absl::StatusOr<v1::JobSpec> ResolveSpec(v1::JobSpec spec) {
  RETURN_IF_ERROR(ResolveLimits(spec));
  RETURN_IF_ERROR(ResolveHeads(spec));
  RETURN_IF_ERROR(CheckColumns(spec));
  RETURN_IF_ERROR(CheckEnding(spec));
  RETURN_IF_ERROR(ResolveGenerator(spec));
  RETURN_IF_ERROR(CheckBounds(spec));
  RETURN_IF_ERROR(CheckPlacement(spec));
  RETURN_IF_ERROR(ResolveMixing(spec));
  RETURN_IF_ERROR(CheckConstraints(spec));
  RETURN_IF_ERROR(CheckUserCode(spec));
  FillDefaults(spec);
  return spec;
}

absl::Status ResolveLimits(v1::JobSpec& spec) {
  RETURN_IF_ERROR(CheckRanges(spec));
  if (!spec.has_time() && !spec.has_iterations() && !spec.has_max_steps()) {
    const int given = std::max(spec.replay_size(), RecipeIterations(spec));
    given == 0 ? spec.set_time(std::string(kDefaultTime)) : spec.set_iterations(given);
  }
  if (!spec.has_time()) return absl::OkStatus();
  RETURN_IF_ERROR(ParseTime(spec.time()).status());
  spec.set_time(WithUnit(spec.time()));
  return absl::OkStatus();
}

std::string Fingerprint(v1::JobSpec spec) {
  ClearDefaults(spec);
  return spec.SerializeAsString();
}

const v1::PlacementSpec::Replication* ReplicationOf(const v1::JobSpec& spec) {
  const v1::PlacementSpec& placement = spec.placement();
  if (placement.has_replication()) return &placement.replication();
  return placement.round_robin().has_groups() ? &placement.round_robin().groups() : nullptr;
}

absl::StatusOr<double> ParseTime(const std::string& text) {
  const std::optional<double> seconds = ParseSeconds(WithUnit(text));
  if (seconds && IsPositive(*seconds)) return *seconds;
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
