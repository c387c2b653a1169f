#include "client/cli/search_spec.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "proto/spec/metric.h"
#include "proto/spec/options.h"
#include "proto/spec/parse.h"

namespace accrete::cli {
namespace {

constexpr size_t kLargestSpec = 4'000'000;

absl::StatusOr<v1::JobSpec::Family> ParseFamily(const std::string& word) {
  const auto stem = [](const std::string& name) {
    return std::string(absl::StripSuffix(LooseName(name), "s"));
  };
  const std::vector<std::string> names = Spellings(*v1::JobSpec::Family_descriptor());
  const auto found = std::ranges::find(names, stem(word), stem);
  if (found != names.end()) return static_cast<v1::JobSpec::Family>(found - names.begin());
  return BadInput("--families: there is no family ", Quote(word), "; choose from ",
                  absl::StrJoin(names, ", "));
}

absl::Status AddMonotone(const std::vector<std::string>& entries, v1::JobSpec& spec) {
  std::vector<std::string> names;
  for (const std::string& entry : entries) {
    absl::string_view name = entry;
    const bool increases = absl::ConsumeSuffix(&name, ":+");
    if (!increases && !absl::ConsumeSuffix(&name, ":-"))
      return BadInput("--monotone needs a column and a sign, like income:+ or debt:-, not ",
                      Quote(entry));
    if (std::ranges::count(names, name) > 0)
      return BadInput("--monotone names ", Quote(name), " twice; keep one");
    names.emplace_back(name);
    const auto found = std::ranges::find(*spec.mutable_columns(), name, &v1::ColumnSpec::name);
    v1::ColumnSpec& column = found == spec.mutable_columns()->end() ? *spec.add_columns() : *found;
    column.set_name(names.back());
    column.set_monotone(increases ? v1::Column::INCREASING : v1::Column::DECREASING);
  }
  return absl::OkStatus();
}

absl::Status ApplyGoalFlags(const SearchFlags& flags, v1::JobSpec& spec) {
  if (flags.metric) {
    ASSIGN_OR_RETURN(*spec.mutable_metric(), At("--metric", ParseMetric(*flags.metric)));
  }
  if (flags.positive) spec.set_positive(*flags.positive);
  if (flags.threshold) spec.set_threshold(*flags.threshold);
  if (!flags.families.empty()) spec.clear_families();
  for (const std::string& word : flags.families) {
    ASSIGN_OR_RETURN(const v1::JobSpec::Family family, ParseFamily(word));
    spec.add_families(family);
  }
  return AddMonotone(flags.monotone, spec);
}

void ApplyTransferFlags(const SearchFlags& flags, v1::JobSpec& spec) {
  if (flags.featurizer) spec.mutable_featurizer()->set_model(*flags.featurizer);
  if (flags.featurizer_layer) spec.mutable_featurizer()->set_layer(*flags.featurizer_layer);
  if (flags.fine_tune) spec.mutable_featurizer()->set_fine_tune(true);
}

}  // namespace

absl::StatusOr<v1::JobSpec> ReadSpec(const SearchFlags& flags) {
  v1::JobSpec spec;
  if (flags.spec) {
    ASSIGN_OR_RETURN(const Blob file, ReadFile(*flags.spec, kLargestSpec));
    ASSIGN_OR_RETURN(spec, At(*flags.spec, ParseSpec(std::string(file.bytes()))));
  }
  if (flags.label) spec.set_label(*flags.label);
  if (v1::Head::Kind kind{};
      flags.task && v1::Head::Kind_Parse(absl::AsciiStrToUpper(*flags.task), &kind)) {
    spec.set_task(kind);
  }
  if (flags.weight) spec.set_weight(*flags.weight);
  if (flags.group) spec.set_group(*flags.group);
  if (flags.order_by) spec.set_order_by(*flags.order_by);
  if (flags.order_gap) spec.set_order_gap(*flags.order_gap);
  for (const std::string& column : flags.ignore) spec.add_ignore(column);
  if (flags.time) spec.set_time(*flags.time);
  if (flags.max_size) spec.set_max_size(*flags.max_size);
  if (flags.max_latency) spec.set_max_latency(*flags.max_latency);
  if (flags.iterations) spec.set_iterations(*flags.iterations);
  if (flags.seed) spec.set_seed(*flags.seed);
  ApplyTransferFlags(flags, spec);
  RETURN_IF_ERROR(ApplyGoalFlags(flags, spec));
  return spec;
}

}  // namespace accrete::cli
