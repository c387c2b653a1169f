#ifndef ACCRETE_TABLE_PREPARE_EVENTS_H_
#define ACCRETE_TABLE_PREPARE_EVENTS_H_

// Sees to it that the folds share the labels evenly, and that each has both classes of a binary
// label, or says why it cannot.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "table/dataset.h"

namespace accrete {

// What the folds get even shares of: the first label of the first head that has labels, where a gap
// is one more value.
struct Strata {
  Targets targets;
  bool are_classes = true;
};
Strata StrataOf(const Dataset& dataset);

// How many units have the rarer class, each of which a fold takes whole. It is more than any number
// of folds for other heads, and if there is only one, as no split helps then.
int MostFoldsWithEvents(const Dataset& dataset);

// Why there are not `wanted` folds.
std::string ExplainFewerFolds(const Dataset& dataset, int wanted);

// Warns if some fold has a class only on one side. InvalidArgument: the job's metric needs it
// there.
absl::Status CheckEventsAreOnBothSides(const Dataset& dataset, std::vector<std::string>& notes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_PREPARE_EVENTS_H_
