#include "table/dataset.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "base/archive.h"
#include "base/status.h"
#include "table/fields.h"

namespace accrete {
namespace {

constexpr int kVersion = 2;
enum Section { kHeader, kLabels, kWeights, kUnits, kFolds, kFirstField };

bool IsCode(double value, int count) {
  return value >= 0 && value < count && value == std::floor(value);
}

bool IsPositive(double value) { return value > 0 && std::isfinite(value); }

template <typename T>
std::vector<T> Copy(const Blob& blob) {
  return {blob.As<T>().begin(), blob.As<T>().end()};
}

bool FieldIsSound(const Field& field, const Blob& blob, size_t rows) {
  if (field.kind == Field::kTokens) {
    const std::span<const uint32_t> words = blob.As<uint32_t>();
    return words.size() > rows && std::ranges::is_sorted(words.first(rows + 1)) &&
           words[rows] <= words.size();
  }
  const auto is_known = [&](double cell) {
    return std::isnan(cell) || IsCode(cell, field.categories);
  };
  return blob.As<double>().size() == rows &&
         (field.kind == Field::kNumber || std::ranges::all_of(blob.As<double>(), is_known));
}

bool TargetsAreSound(const Dataset& dataset) {
  const Targets& targets = dataset.targets;
  const auto is_label = [&](double label) {
    return dataset.head.kind() == v1::Head::REGRESSION ? std::isfinite(label)
                                                       : IsCode(label, dataset.head.classes_size());
  };
  return targets.weights.size() == targets.size() && targets.units.size() == targets.size() &&
         std::ranges::all_of(targets.labels, is_label) &&
         std::ranges::all_of(targets.weights, IsPositive);
}

// Every fold must have rows to hold out and rows to train on.
bool FoldsAreSound(const Dataset& dataset) {
  std::set<int32_t> used;
  for (const int32_t fold : dataset.folds.of_row) used.insert(fold);
  const int count = dataset.split.folds();
  return dataset.folds.of_row.size() == dataset.table.rows && count > 0 && !used.empty() &&
         *used.begin() >= Folds::kUnused && *used.rbegin() == count - 1 &&
         std::distance(used.lower_bound(0), used.end()) == count &&
         (count > 1 || used.contains(Folds::kNeverHeldOut)) && dataset.split.training_rows() > 0;
}

}  // namespace

Blob PackDataset(const Dataset& dataset) {
  v1::DatasetHeader header;
  header.set_version(kVersion);
  *header.mutable_schema() = dataset.schema;
  *header.add_heads() = dataset.head;
  *header.mutable_split() = dataset.split;
  std::vector<Blob> sections = {Blob::Own(header.SerializeAsString()),
                                Blob::Own(dataset.targets.labels),
                                Blob::Own(dataset.targets.weights),
                                Blob::Own(dataset.targets.units), Blob::Own(dataset.folds.of_row)};
  sections.insert(sections.end(), dataset.table.fields.begin(), dataset.table.fields.end());
  return JoinSections(sections);
}

absl::StatusOr<Dataset> UnpackDataset(const Blob& blob) {
  const std::vector<Blob> sections = SplitSections(blob);
  v1::DatasetHeader header;
  if (sections.empty() || !header.ParseFromString(std::string(sections[kHeader].bytes())) ||
      header.version() != kVersion) {
    return BadInput(
        "the data set is damaged, or from another version of accrete; use the same on all "
        "machines");
  }
  const std::vector<Field> fields = FieldsOf(header.schema());
  if (header.heads_size() != 1 || fields.empty() ||
      sections.size() != kFirstField + fields.size()) {
    return BadInput("the data set's header does not describe its sections");
  }
  RETURN_IF_ERROR(CheckHead(header.heads(0)));
  Dataset dataset{
      .schema = header.schema(),
      .head = header.heads(0),
      .table = {sections[kLabels].As<double>().size(),
                {sections.begin() + kFirstField, sections.end()}},
      .targets = {Copy<double>(sections[kLabels]), Copy<double>(sections[kWeights]),
                  Copy<uint32_t>(sections[kUnits]), header.split().kind() == v1::Split::FORWARD},
      .split = header.split(),
      .folds = {Copy<int32_t>(sections[kFolds])}};
  if (!TargetsAreSound(dataset))
    return BadInput("the data set lacks a label or a weight, or has one out of range");
  if (!FoldsAreSound(dataset)) return BadInput("the data set's folds do not match its split");
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!FieldIsSound(fields[i], dataset.table.fields[i], dataset.table.rows)) {
      return BadInput("field ", i, " of the data set does not match its schema");
    }
  }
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
