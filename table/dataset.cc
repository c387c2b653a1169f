#include "table/dataset.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/archive.h"
#include "base/status.h"

namespace accrete {
namespace {

constexpr ArchiveFormat kFormat{.magic = "ACCRDATA", .noun = "data set", .version = 1};
enum Section { kHeader, kLabels, kWeights, kFirstColumn };

bool IsCode(double value, int count) {
  return value >= 0 && value < count && value == std::floor(value);
}

bool IsPositive(double value) { return value > 0 && std::isfinite(value); }

absl::Status CheckValues(const Dataset& dataset) {
  const bool labels_fit = std::ranges::all_of(dataset.targets.labels, [&](double label) {
    return dataset.head.kind() == v1::Head::REGRESSION ? std::isfinite(label)
                                                       : IsCode(label, dataset.head.classes_size());
  });
  if (!labels_fit || !std::ranges::all_of(dataset.targets.weights, IsPositive)) {
    return BadInput("the data set has a label or a weight that is out of range");
  }
  for (int i = 0; i < dataset.schema.columns_size(); ++i) {
    const v1::Column& column = dataset.schema.columns(i);
    const auto fits = [&](double cell) {
      return std::isnan(cell) || IsCode(cell, column.categories_size());
    };
    if (column.type() != v1::Column::NUMBER && !std::ranges::all_of(dataset.table[i], fits)) {
      return BadInput("column ", i, " of the data set has a code that its schema lacks");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Blob PackDataset(const Dataset& dataset) {
  v1::DatasetHeader header;
  *header.mutable_schema() = dataset.schema;
  *header.add_heads() = dataset.head;
  std::vector<Blob> sections = {Blob::Own(header.SerializeAsString()),
                                Blob::Own(dataset.targets.labels),
                                Blob::Own(dataset.targets.weights)};
  sections.insert(sections.end(), dataset.table.columns.begin(), dataset.table.columns.end());
  return PackArchive(kFormat, sections);
}

absl::StatusOr<Dataset> UnpackDataset(const Blob& blob) {
  ASSIGN_OR_RETURN(const std::vector<Blob> sections, UnpackArchive(kFormat, blob));
  v1::DatasetHeader header;
  if (!header.ParseFromString(std::string(sections[kHeader].bytes())) || header.heads_size() != 1 ||
      header.schema().columns().empty() ||
      std::ssize(sections) != kFirstColumn + header.schema().columns_size()) {
    return BadInput("the data set's header does not describe its sections");
  }
  RETURN_IF_ERROR(CheckHead(header.heads(0)));
  const auto labels = sections[kLabels].As<double>();
  const auto weights = sections[kWeights].As<double>();
  const bool ragged =
      std::any_of(sections.begin() + kLabels, sections.end(),
                  [&](const Blob& section) { return section.size() != labels.size_bytes(); });
  if (ragged || labels.size() < 2) {
    return BadInput("the data set's columns must be equally long, with two rows or more");
  }
  Dataset dataset{.schema = header.schema(),
                  .head = header.heads(0),
                  .table = {labels.size(), {sections.begin() + kFirstColumn, sections.end()}},
                  .targets = {{labels.begin(), labels.end()}, {weights.begin(), weights.end()}}};
  RETURN_IF_ERROR(CheckValues(dataset));
  return dataset;
}

absl::Status CheckHead(const v1::Head& head) {
  const bool has_shares = head.class_shares_size() == head.classes_size() &&
                          std::ranges::all_of(head.class_shares(), IsPositive);
  const bool sound =
      (head.kind() == v1::Head::BINARY && head.classes_size() == 2 && has_shares) ||
      (head.kind() == v1::Head::MULTICLASS && head.classes_size() >= 2 && has_shares) ||
      (head.kind() == v1::Head::REGRESSION && head.classes().empty() &&
       std::isfinite(head.mean()) && IsPositive(head.deviation()));
  return sound ? absl::OkStatus() : BadInput("the head does not describe a label");
}

}  // namespace accrete
