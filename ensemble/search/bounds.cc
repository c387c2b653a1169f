#include "ensemble/search/bounds.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "ensemble/model/model_file.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

constexpr double kShareForReports = 0.02;
// The file's envelope and the split.
constexpr double kFixedBytes = 200;

double DefaultSizeLimit(const v1::JobSpec& spec, const TableShape& shape) {
  constexpr double kBytesInAMinute = 50e6;
  constexpr double kMinutesWithoutLimit = 10;
  constexpr double kMostMinutes = 400;
  const double minutes = TimeLimit(spec).value_or(60 * kMinutesWithoutLimit) / 60;
  // Where even a linear model is large, as with many texts, there must still be room for a few.
  v1::Builder linear;
  linear.mutable_net();
  return std::max(kBytesInAMinute * std::sqrt(std::clamp(minutes, 1.0, kMostMinutes)),
                  10 * shape.folds() * EstimateFold(linear, shape).bytes);
}

void TrimReports(v1::Manifest& manifest) {
  std::set<std::string> members;
  for (const v1::Manifest::Member& member : manifest.members()) members.insert(member.name());
  google::protobuf::RepeatedPtrField<v1::IterationReport> kept;
  for (const v1::IterationReport& iteration : manifest.iterations()) {
    v1::IterationReport trimmed;
    trimmed.set_iteration(iteration.iteration());
    for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
      if (members.contains(report.name())) *trimmed.add_subnetworks() = report;
    }
    if (&iteration == &*manifest.iterations().rbegin())
      *trimmed.add_candidates() = *Winner(iteration);
    if (trimmed.subnetworks_size() + trimmed.candidates_size() > 0) *kept.Add() = trimmed;
  }
  manifest.mutable_iterations()->Swap(&kept);
}

}  // namespace

uint64_t ManifestBytesOf(const v1::Builder& builder, const v1::Head& head) {
  return 700 + builder.ByteSizeLong() + 400 * PartsOf(head).size() + 11 * head.name().size();
}

v1::Cost MemberBounds(const v1::JobSpec& spec, const TableShape& shape) {
  v1::Cost bounds;
  bounds.set_latency(LatencyLimit(spec).value_or(0));
  std::optional<double> limit = SizeLimit(spec);
  if (!limit && HasAdaptiveGenerator(spec)) limit = DefaultSizeLimit(spec, shape);
  if (limit) {
    // The winner's report takes no more than a member's. It brings biases and a decision.
    const auto described = static_cast<double>(
        spec.ByteSizeLong() + shape.schema.ByteSizeLong() + shape.head.ByteSizeLong() +
        ManifestBytesOf({}, shape.head) + shape.head.metric().ByteSizeLong() +
        3 * sizeof(double) * LogitWidth(shape.head));
    bounds.set_bytes(static_cast<uint64_t>(
        std::max(*limit * (1 - kShareForReports) - described - kFixedBytes, 1.0)));
  }
  return bounds;
}

bool IsWithin(const v1::Cost& cost, const v1::Cost& bounds) {
  return (bounds.bytes() == 0 || cost.bytes() <= bounds.bytes()) &&
         (bounds.latency() == 0 || cost.latency() <= bounds.latency());
}

void AddCost(const v1::Cost& cost, v1::Cost& total) {
  total.set_operations(total.operations() + cost.operations());
  total.set_bytes(total.bytes() + cost.bytes());
  total.set_latency(total.latency() + cost.latency());
}

void TrimManifest(v1::Manifest& manifest, uint64_t member_bytes) {
  const std::optional<double> limit = SizeLimit(manifest.spec());
  const auto is_too_large = [&] {
    return limit &&
           static_cast<double>(member_bytes + manifest.ByteSizeLong()) + kFixedBytes > *limit;
  };
  if (is_too_large()) TrimReports(manifest);
  if (!manifest.has_review()) return;
  if (is_too_large()) manifest.mutable_review()->clear_heads();
  if (is_too_large()) manifest.mutable_review()->Clear();
}

}  // namespace accrete
