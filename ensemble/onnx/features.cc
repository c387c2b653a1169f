#include "ensemble/onnx/features.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <type_traits>

#include "ensemble/onnx/intervals.h"
#include "table/encode/encoder.h"

namespace accrete::to_onnx {
namespace {

using v1::Feature;

// Features of one form. They are computed together, which keeps the graph small.
struct Batch {
  template <typename Read>
  auto Each(Read read) const {
    std::vector<std::invoke_result_t<Read, const Feature&>> values;
    values.reserve(features.size());
    for (const Feature* feature : features) values.push_back(read(*feature));
    return values;
  }
  template <typename Read>
  Tensor Numbers(Read read) const {
    return fields.graph->Constant(Each([&](const Feature& f) -> double { return read(f); }));
  }
  template <typename Read>
  Tensor Fields(Read read) const {
    return fields.Columns(Each([&](const Feature& f) -> int64_t { return read(f); }));
  }

  Tensor fields;
  std::vector<const Feature*> features;
};

Integers FormOf(const Feature& feature) {
  Integers form = {feature.kind_case(), feature.direct().transform(),
                   feature.arithmetic().has_ranked() ? 1 : 0};
  for (const Feature::Arithmetic::Step& step : feature.arithmetic().steps())
    form.push_back(step.operation());
  return form;
}

Tensor Scale(const Batch& batch, const Tensor& cells) {
  const Tensor z = ((cells - batch.Numbers([](auto& f) { return f.scaled().center(); })) /
                    batch.Numbers([](auto& f) {
                      return f.scaled().spread();
                    })).Clip(-kFarthestScaled, kFarthestScaled);
  const Tensor damping = (z * z * (1 / (kScaledLimit * kScaledLimit)) + 1).Op("Sqrt");
  return Where(cells.IsNumber(), z / damping, 0);
}

Tensor Transform(const Batch& batch, const Tensor& cells) {
  Tensor value = cells;
  const Feature::Direct::Transform transform = batch.features.front()->direct().transform();
  if (transform == Feature::Direct::LOG) value = cells.Op("Max", kDirectTrace).Op("Log");
  if (transform == Feature::Direct::LOG_OF_ONE_MORE) value = (cells.Op("Max", 0) + 1).Op("Log");
  if (transform == Feature::Direct::LOG_ODDS) {
    const Tensor chance = cells.Clip(kDirectTrace, 1 - kDirectTrace);
    value = (chance / (chance.Op("Neg") + 1)).Op("Log");
  }
  value = (value - batch.Numbers([](auto& f) { return f.direct().center(); })) /
          batch.Numbers([](auto& f) { return f.direct().spread(); });
  return Where(cells.Op("Abs").Op("Less", HUGE_VAL), value.Clip(-kLargestDirect, kLargestDirect),
               0);
}

Tensor Rank(const Batch& batch, const Tensor& cells) {
  std::vector<Doubles> knots;
  std::vector<Doubles> lows;
  std::vector<Doubles> widths;
  std::vector<Doubles> scores;
  std::vector<Doubles> rises;
  for (const Feature* feature : batch.features) {
    const Feature::Ranked& ranked =
        feature->has_ranked() ? feature->ranked() : feature->arithmetic().ranked();
    knots.push_back(ToDoubles(ranked.knots()));
    for (auto* list : {&lows, &widths, &scores, &rises}) list->emplace_back();
    for (int above = 0; above <= ranked.knots_size(); ++above) {
      const int low = std::max(above - 1, 0);
      const int high = std::min(above, ranked.knots_size() - 1);
      const bool is_level = low == high;
      lows.back().push_back(is_level ? 0 : ranked.knots(low) / 2);
      widths.back().push_back(is_level ? 1 : ranked.knots(high) / 2 - ranked.knots(low) / 2);
      scores.back().push_back(ranked.scores(low));
      rises.back().push_back(ranked.scores(high) - ranked.scores(low));
    }
  }
  const Intervals found(cells, knots);
  const Tensor part = ((cells * 0.5 - found.Pick(lows)) / found.Pick(widths)).Clip(0, 1);
  return Where(cells.IsNumber(), found.Pick(scores) + part * found.Pick(rises), 0);
}

Tensor Bin(const Batch& batch, const Tensor& cells) {
  const Intervals found(cells, batch.Each([](auto& f) { return ToDoubles(f.binned().cuts()); }));
  return Where(cells.IsNumber(), found.Count(), NAN);
}

Tensor LookUp(const Batch& batch, const Tensor& codes) {
  Floats values;
  const Tensor starts = batch.Numbers([&](const Feature& feature) {
    values.push_back(feature.lookup().unseen());
    const auto start = static_cast<double>(values.size());
    values.insert(values.end(), feature.lookup().values().begin(), feature.lookup().values().end());
    return start;
  });
  const Tensor places = Where(codes.IsNumber(), codes, -1) + starts;
  return codes.graph->Constant(values).Op("Gather", {places.As(Type::kInteger)});
}

Tensor Calculate(const Batch& batch, Tensor value) {
  const Strings operations = {"Add", "Sub", "Mul", "Div"};
  const Feature::Arithmetic& form = batch.features.front()->arithmetic();
  for (int step = 0; step < form.steps_size(); ++step) {
    value = value.Op(operations[std::min<size_t>(form.steps(step).operation(), 3)],
                     {batch.Fields([&](auto& f) { return f.arithmetic().steps(step).field(); })});
  }
  value = Where(value.Op("Abs").Op("Less", kLargestArithmetic), value, NAN);
  return form.has_ranked() ? Rank(batch, value) : value;
}

Tensor Cross(const Batch& batch, const Tensor& codes) {
  const Tensor pairs = codes * static_cast<double>(PairOf(1, 0)) +
                       batch.Fields([](auto& f) { return f.cross().other_field(); });
  return Map(Where(pairs.IsNumber(), pairs, static_cast<double>(PairOf(NAN, NAN))),
             batch.Each([](auto& f) {
               return Mapping{ToDoubles(f.cross().pairs()), ToDoubles(f.cross().values())};
             }),
             0);
}

Tensor Compute(const Batch& batch) {
  const Tensor cells = batch.Fields([](auto& f) { return f.field(); });
  switch (batch.features.front()->kind_case()) {
    case Feature::kScaled:
      return Scale(batch, cells);
    case Feature::kDirect:
      return Transform(batch, cells);
    case Feature::kRanked:
      return Rank(batch, cells);
    case Feature::kBinned:
      return Bin(batch, cells);
    case Feature::kGapFlag:
      return cells.IsNumber().Op("Not");
    case Feature::kIndicator:
      return cells.Op("Equal", {batch.Numbers([](auto& f) { return f.indicator().category(); })});
    case Feature::kLookup:
      return LookUp(batch, cells);
    case Feature::kArithmetic:
      return Calculate(batch, cells);
    default:
      return Cross(batch, cells);
  }
}

}  // namespace

Tensor AddFeatures(const std::vector<const Feature*>& features, const Tensor& fields) {
  if (features.empty()) return fields.As(Type::kFloat);
  std::map<Integers, std::vector<size_t>> forms;
  for (size_t place = 0; place < features.size(); ++place)
    forms[FormOf(*features[place])].push_back(place);
  std::vector<Tensor> parts;
  Integers columns(features.size());
  int64_t next = 0;
  for (const auto& [form, places] : forms) {
    Batch batch{fields};
    for (const size_t place : places) {
      batch.features.push_back(features[place]);
      columns[place] = next++;
    }
    parts.push_back(Compute(batch).As(Type::kFloat));
  }
  return Concat(parts).Columns(columns);
}

}  // namespace accrete::to_onnx
