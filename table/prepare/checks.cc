#include "table/prepare/checks.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "table/read/tensor_text.h"
#include "table/schema/number_column.h"

namespace accrete {
namespace {

absl::Status RefuseNonFinite(const TextTable& text, const std::string& column,
                             const v1::NumberFormat& format) {
  ASSIGN_OR_RETURN(const std::vector<size_t> place, text.Match({column}));
  const std::vector<Row> rows = RowRange(0, text.rows());
  const Cells cells{text, place.front(), rows};
  const NumberReading numbers = ReadNumbersLike(cells, format);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (std::isfinite(numbers.values[i])) continue;
    return BadInput(cells.Place(i), ": `debug` found ", Quote(cells[i]),
                    ", which is no finite number; correct the cell");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckHeadsAreOnBothSides(const Dataset& dataset) {
  if (dataset.head.parts().empty() || dataset.folds.trains_on_all) return absl::OkStatus();
  for (const HeadPart& part : PartsOf(dataset.head)) {
    if (LacksLabels(part.head.kind())) continue;
    std::set<int32_t> folds;
    for (const Row row : SelectPart(dataset.targets, part).rows)
      folds.insert(dataset.folds.of_row[row]);
    folds.erase(Folds::kUnused);
    if (folds.size() > 1) continue;
    return BadInput("the head ", Quote(part.head.name()), " has no label among the ",
                    folds.contains(Folds::kNeverHeldOut) ? "held-out" : "training",
                    " rows; label some of those, split another way, or leave the head out");
  }
  return absl::OkStatus();
}

absl::Status CheckClassesAreNoTensors(const Dataset& dataset) {
  for (const HeadPart& part : PartsOf(dataset.head)) {
    // A few that repeat, such as the bins [0, 5] and [5, 10], are classes all right.
    if (part.head.kind() != v1::Head::MULTICLASS ||
        std::cmp_less_equal(2 * part.head.classes_size(), dataset.targets.size()) ||
        !std::ranges::all_of(part.head.classes(), SpellsTensor)) {
      continue;
    }
    return BadInput("the label ", Quote(LabelColumnOf(part.head)),
                    " holds tensors; give each number a column and a head of its own, or pass "
                    "--task multilabel if they are tags");
  }
  return absl::OkStatus();
}

absl::Status RefuseNonFinite(const TextTable& text, const Dataset& dataset) {
  for (const v1::Column& column : dataset.schema.columns()) {
    if (column.type() == v1::Column::NUMBER && column.predicted_by().empty())
      RETURN_IF_ERROR(RefuseNonFinite(text, column.name(), column.number_format()));
  }
  for (const HeadPart& part : PartsOf(dataset.head)) {
    if (IsQuantity(part.head.kind()))
      RETURN_IF_ERROR(RefuseNonFinite(text, LabelColumnOf(part.head), part.head.number_format()));
  }
  return absl::OkStatus();
}

}  // namespace accrete
