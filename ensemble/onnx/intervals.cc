#include "ensemble/onnx/intervals.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace accrete::to_onnx {

Intervals::Intervals(const Tensor& values, const std::vector<Doubles>& bounds) {
  Doubles floors;  // For each choice, the bound below it.
  Integers starts;
  Integers lasts;
  size_t most = 1;
  for (const Doubles& own : bounds) {
    starts.push_back(std::ssize(floors));
    floors.push_back(-HUGE_VAL);
    floors.insert(floors.end(), own.begin(), own.end());
    lasts.push_back(std::ssize(floors) - 1);
    most = std::max(most, own.size());
  }
  Graph& graph = *values.graph;
  const Tensor floor = graph.Constant(floors);
  const Tensor last = graph.Constant(lasts);
  places_ = starts_ = graph.Constant(starts);
  for (auto step = static_cast<int64_t>(std::bit_floor(most)); step > 0; step /= 2) {
    const Tensor further = (places_ + graph.Index(step)).Op("Min", {last});
    places_ = Where(floor.Op("Gather", {further}).Op("Less", {values}), further, places_);
  }
}

Tensor Intervals::Count() const { return (places_ - starts_).As(Type::kDouble); }

Tensor Intervals::Pick(const std::vector<Doubles>& choices) const {
  Doubles joined;
  for (const Doubles& own : choices) joined.insert(joined.end(), own.begin(), own.end());
  return places_.graph->Constant(joined).Op("Gather", {places_});
}

Tensor Map(const Tensor& keys, const std::vector<Mapping>& mappings, double otherwise) {
  std::vector<Doubles> known;
  std::vector<Doubles> values;
  for (const Mapping& mapping : mappings) {
    known.push_back(mapping.keys);
    values.push_back(mapping.values);
  }
  const Intervals intervals(keys, known);
  for (Doubles& own : known) own.push_back(NAN);
  for (Doubles& own : values) own.push_back(otherwise);
  return Where(intervals.Pick(known).Op("Equal", {keys}), intervals.Pick(values), otherwise);
}

}  // namespace accrete::to_onnx
