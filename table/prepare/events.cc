#include "table/prepare/events.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/metric.h"

namespace accrete {
namespace {

struct Events {
  int code = 0;
  size_t rows = 0;
  size_t units = 0;
};

Events CountRarerClass(const Targets& targets) {
  const size_t seconds = std::ranges::count(targets.labels, 1.0);
  const int code = 2 * seconds <= targets.size() ? 1 : 0;
  absl::flat_hash_set<uint32_t> units;
  for (size_t row = 0; row < targets.size(); ++row) {
    if (targets.labels[row] == code) units.insert(targets.unit(row));
  }
  return {code, code == 1 ? seconds : targets.size() - seconds, units.size()};
}

std::string DescribeEvents(const Dataset& dataset) {
  const Events events = CountRarerClass(dataset.targets);
  const std::string units =
      Count(events.units, dataset.split.column().empty() ? "different row" : "group");
  return absl::StrCat(Quote(dataset.head.classes(events.code)), " occurs in only ",
                      events.units == events.rows ? Count(events.rows, "row") : units);
}

std::string ExplainLack(const Dataset& dataset, int code, bool is_held_out) {
  const std::string name = Quote(dataset.head.classes(code));
  if (dataset.split.kind() == v1::Split::VALIDATION_FILE)
    return absl::StrCat("the validation file has no ", name);
  if (dataset.split.kind() != v1::Split::FORWARD)
    return DescribeEvents(dataset) + ", so no fold can both learn from it and be scored on it";
  return absl::StrCat(
      "there is no ", name, " among the ",
      is_held_out ? "earlier rows, which are trained on" : "latest rows, which are scored");
}

}  // namespace

Strata StrataOf(const Dataset& dataset) {
  const Targets& targets = dataset.targets;
  Strata strata{{std::vector<double>(targets.size()), targets.weights, targets.units}};
  for (const HeadPart& part : PartsOf(dataset.head)) {
    if (LacksLabels(part.head.kind())) continue;
    strata.are_classes = !IsQuantity(part.head.kind());
    const double gap = strata.are_classes ? part.head.classes_size() + 1 : HUGE_VAL;
    for (size_t row = 0; row < targets.size(); ++row) {
      const double label = targets.of(row)[part.labels.first];
      strata.targets.labels[row] = std::isnan(label) ? gap : label;
    }
    break;
  }
  return strata;
}

int MostFoldsWithEvents(const Dataset& dataset) {
  constexpr size_t kAny = std::numeric_limits<int>::max();
  if (dataset.head.kind() != v1::Head::BINARY) return kAny;
  const size_t units = CountRarerClass(dataset.targets).units;
  return static_cast<int>(units < 2 ? kAny : std::min(units, kAny));
}

std::string ExplainFewerFolds(const Dataset& dataset, int wanted) {
  return absl::StrCat(DescribeEvents(dataset), ", so there are ", dataset.split.folds(),
                      " folds and not ", wanted, ". Expect an uncertain score.");
}

absl::Status CheckEventsAreOnBothSides(const Dataset& dataset, std::vector<std::string>& notes) {
  if (dataset.head.kind() != v1::Head::BINARY || dataset.folds.trains_on_all)
    return absl::OkStatus();
  std::array<std::set<int32_t>, 2> folds;
  for (size_t row = 0; row < dataset.table.rows; ++row)
    folds[static_cast<size_t>(dataset.targets.labels[row])].insert(dataset.folds.of_row[row]);
  for (const int code : {1, 0}) {
    folds[code].erase(Folds::kUnused);
    if (folds[code].size() > 1) continue;
    const std::string lack = ExplainLack(dataset, code, folds[code].contains(0));
    if (dataset.head.has_metric()) {
      return BadInput("cannot fit for ", NameOf(dataset.head.metric().name()), ": ", lack,
                      "; add such rows, or split another way");
    }
    notes.push_back(absl::StrCat("Warning: ", lack, ". The score says little about that class."));
  }
  return absl::OkStatus();
}

}  // namespace accrete
