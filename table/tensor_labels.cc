#include "table/tensor_labels.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "table/fields.h"

namespace accrete {
namespace {

absl::Status AdoptColumn(const v1::Schema& schema, v1::Head& head) {
  const std::string& name = LabelColumnOf(head);
  const bool is_next_step = head.kind() == v1::Head::NEXT_STEP;
  const auto column = std::ranges::find(schema.columns(), name, &v1::Column::name);
  if (column == schema.columns().end()) {
    return BadInput(Quote(name), " must be an input for its ",
                    is_next_step ? "next_step" : "reconstruction",
                    " head, but it is ignored, has another role or never varies; name another");
  }
  if (is_next_step && (column->type() != v1::Column::SEQUENCE || column->shape(0) < 2)) {
    return BadInput("next_step needs sequences of two or more steps, which ", Quote(name),
                    " does not hold; give each row a list of numbers in that column");
  }
  if (!IsTensor(column->type())) {
    return BadInput("reconstruction needs vectors, sequences or images, which ", Quote(name),
                    " does not hold; give each row a list of numbers in one column");
  }
  v1::Column& tensor = *head.mutable_tensor() = *column;
  tensor.clear_profile();
  // A channel that never varied is measured in its own unit.
  std::ranges::replace(*tensor.mutable_deviations(), 0.0, 1.0);
  return absl::OkStatus();
}

// Moves the other heads' labels to where they lie beside whole tensors.
void Widen(const v1::Head& narrow, const v1::Head& wide, Targets& targets) {
  const std::vector<HeadPart> from = PartsOf(narrow);
  const std::vector<HeadPart> to = PartsOf(wide);
  const size_t width = LabelWidth(wide);
  std::vector<double> labels(targets.size() * width, kGap);
  for (size_t row = 0; row < targets.size(); ++row) {
    for (size_t h = 0; h < from.size(); ++h) {
      std::ranges::copy(from[h].labels.Of(targets.of(row)),
                        &labels[row * width + to[h].labels.first]);
    }
  }
  targets.labels = std::move(labels);
  targets.width = width;
}

}  // namespace

absl::Status LearnTensorLabels(Dataset& dataset) {
  if (!HasPartWithoutLabels(dataset.head)) return absl::OkStatus();
  Heads heads = ListHeads(dataset.head);
  for (v1::Head& head : heads) {
    if (LacksLabels(head.kind())) RETURN_IF_ERROR(AdoptColumn(dataset.schema, head));
  }
  v1::Head joint = JoinHeads(heads);
  RETURN_IF_ERROR(CheckTensorLabelsFit(joint, dataset.table.rows));
  Widen(dataset.head, joint, dataset.targets);
  dataset.head = std::move(joint);
  for (const HeadPart& part : PartsOf(dataset.head)) {
    if (!LacksLabels(part.head.kind())) continue;
    ASSIGN_OR_RETURN(const size_t field, FindTensorField(dataset.schema, part.head));
    FillTensorLabels(part, dataset.table, field, dataset.targets);
  }
  return absl::OkStatus();
}

absl::Status CheckTensorLabelsFit(const v1::Head& head, size_t rows) {
  const size_t width = LogitWidth(head);
  if (!HasPartWithoutLabels(head) || rows * width <= kMostTensorLogits) return absl::OkStatus();
  return BadInput(Quote(head.name()), " has ", width, " outputs for each of ", Count(rows, "row"),
                  ", and the limit is ", kMostTensorLogits, " in all; use up to ",
                  Count(kMostTensorLogits / width, "row"), ", or smaller cells");
}

void CopyTensorLabels(const v1::Head& head, const TensorCell& cell, std::span<double> labels) {
  const v1::Column& tensor = head.tensor();
  std::vector<float> values(cell.size());
  cell.CopyTo(values.data());
  std::ranges::fill(labels, kGap);
  int channel = 0;
  for (size_t i = 0; i < std::min(values.size(), labels.size()); ++i) {
    const double label = (values[i] - tensor.means(channel)) / tensor.deviations(channel);
    if (std::isfinite(label)) labels[i] = label;
    if (++channel == tensor.means_size()) channel = 0;
  }
}

void FillTensorLabels(const HeadPart& part, const Table& table, size_t field, Targets& targets) {
  for (Row row = 0; row < table.rows; ++row) {
    CopyTensorLabels(part.head, TensorCell::Of(table.Tokens(field, row)),
                     part.labels.Of(std::span(targets.labels).subspan(row * targets.width)));
  }
}

absl::StatusOr<size_t> FindTensorField(const v1::Schema& schema, const v1::Head& head) {
  const v1::Column& tensor = head.tensor();
  for (int place = 0; place < schema.columns_size(); ++place) {
    const v1::Column& column = schema.columns(place);
    if (column.name() == tensor.name() && column.type() == tensor.type() &&
        std::ranges::equal(column.shape(), tensor.shape())) {
      return FirstFieldOf(schema, place);
    }
  }
  return BadInput("the head ", Quote(head.name()), " gives a column that is no input");
}

}  // namespace accrete
