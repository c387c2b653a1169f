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

constexpr int kVersion = 3;
constexpr int kMostFolds = 100;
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
  return dataset.folds.of_row.size() == dataset.table.rows && !used.empty() &&
         *used.begin() >= Folds::kUnused && *used.rbegin() == count - 1 &&
         std::distance(used.lower_bound(0), used.end()) == count &&
         (count > 1 || dataset.folds.trains_on_all || used.contains(Folds::kNeverHeldOut));
}

bool SeemsTwoValued(std::span<const double> cells) {
  std::set<double> seen;
  for (size_t row = 0; row < cells.size() && seen.size() <= 2; row += 1 + cells.size() / 1000) {
    if (!std::isnan(cells[row])) seen.insert(cells[row]);
  }
  return seen.size() <= 2;
}

bool CountsAreSound(const v1::DatasetHeader& header) {
  const v1::Split& split = header.split();
  return split.folds() > 0 && split.folds() <= kMostFolds && split.training_rows() > 0 &&
         split.training_rows() <= UINT32_MAX && split.held_out_rows() <= UINT32_MAX &&
         header.tokens_per_row() >= 0 && header.tokens_per_row() <= UINT32_MAX &&
         header.flag_fields() >= 0 && header.flag_fields() <= std::ssize(FieldsOf(header.schema()));
}

}  // namespace

bool HasPositiveLabel(const Dataset& dataset) {
  return dataset.head.kind() == v1::Head::REGRESSION && dataset.head.mean() > 0 &&
         std::ranges::min(dataset.targets.labels) >= 0;
}

v1::DatasetHeader HeaderOf(const Dataset& dataset) {
  v1::DatasetHeader header;
  header.set_version(kVersion);
  *header.mutable_schema() = dataset.schema;
  *header.add_heads() = dataset.head;
  *header.mutable_split() = dataset.split;
  header.set_positive_label(HasPositiveLabel(dataset));
  for (size_t place = 0; const Field& field : FieldsOf(dataset.schema)) {
    if (field.kind == Field::kNumber && SeemsTwoValued(dataset.table[place]))
      header.set_flag_fields(header.flag_fields() + 1);
    if (field.kind == Field::kTokens) {
      const auto words = static_cast<double>(dataset.table.fields[place].As<uint32_t>().size());
      header.set_tokens_per_row(header.tokens_per_row() +
                                words / static_cast<double>(dataset.table.rows));
    }
    ++place;
  }
  return header;
}

Blob PackDataset(const Dataset& dataset) {
  std::vector<Blob> sections = {Blob::Own(HeaderOf(dataset).SerializeAsString()),
                                Blob::Own(dataset.targets.labels),
                                Blob::Own(dataset.targets.weights),
                                Blob::Own(dataset.targets.units), Blob::Own(dataset.folds.of_row)};
  sections.insert(sections.end(), dataset.table.fields.begin(), dataset.table.fields.end());
  return JoinSections(sections);
}

absl::StatusOr<v1::DatasetHeader> UnpackHeader(const Blob& section) {
  v1::DatasetHeader header;
  if (!header.ParseFromString(std::string(section.bytes())) || header.version() != kVersion) {
    return BadInput(
        "the data set is damaged, or from another version of accrete; use the same on all "
        "machines");
  }
  if (header.heads_size() != 1 || FieldsOf(header.schema()).empty() || !CountsAreSound(header))
    return BadInput("the data set's header does not describe a table");
  RETURN_IF_ERROR(CheckHead(header.heads(0)));
  return header;
}

absl::StatusOr<Dataset> UnpackDataset(const Blob& blob) {
  const std::vector<Blob> sections = SplitSections(blob);
  ASSIGN_OR_RETURN(const v1::DatasetHeader header,
                   UnpackHeader(sections.empty() ? Blob() : sections[kHeader]));
  const std::vector<Field> fields = FieldsOf(header.schema());
  if (sections.size() != kFirstField + fields.size())
    return BadInput("the data set's header does not describe its sections");
  Dataset dataset{
      .schema = header.schema(),
      .head = header.heads(0),
      .table = {sections[kLabels].As<double>().size(),
                {sections.begin() + kFirstField, sections.end()}},
      .targets = {Copy<double>(sections[kLabels]), Copy<double>(sections[kWeights]),
                  Copy<uint32_t>(sections[kUnits]), header.split().kind() == v1::Split::FORWARD},
      .split = header.split(),
      .folds = {Copy<int32_t>(sections[kFolds]), header.split().kind() == v1::Split::NONE}};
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
