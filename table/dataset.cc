#include "table/dataset.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "base/archive.h"
#include "base/numbers.h"
#include "base/status.h"
#include "table/fields.h"
#include "table/tensor.h"

namespace accrete {
namespace {

// A data set has the later version only if it needs it, so that an earlier worker refuses it
// instead of passing over a metric, a constraint or a tensor.
constexpr int kPlainVersion = 3;
constexpr int kFlatVersion = 4;
constexpr int kVersion = 5;
constexpr int kMostFolds = 100;
// Of some rows. The job's come after the header, and each builder's own within one section.
enum Section { kLabels, kWeights, kUnits, kFolds, kFirstField };

bool IsCode(double value, int count) {
  return value >= 0 && value < count && value == std::floor(value);
}

template <typename T>
std::vector<T> Copy(const Blob& blob) {
  return {blob.As<T>().begin(), blob.As<T>().end()};
}

bool FieldIsSound(const Field& field, const Blob& blob, size_t rows) {
  if (field.has_words()) {
    const std::span<const uint32_t> words = blob.As<uint32_t>();
    if (words.size() <= rows || !std::ranges::is_sorted(words.first(rows + 1)) ||
        words[rows] > words.size())
      return false;
    for (size_t row = 0; row < rows && field.kind == Field::kTensor; ++row) {
      const std::span<const uint32_t> cell = words.subspan(words[row], words[row + 1] - words[row]);
      if (!TensorCell::AreSound(cell) || !Suits(TensorCell::Of(cell), field.grid)) return false;
    }
    return true;
  }
  const auto is_known = [&](double cell) {
    return std::isnan(cell) || IsCode(cell, field.categories);
  };
  return blob.As<double>().size() == rows &&
         (field.kind == Field::kNumber || std::ranges::all_of(blob.As<double>(), is_known));
}

void AppendRows(const Table& table, const Targets& targets, const Folds& folds,
                std::vector<Blob>& sections) {
  sections.insert(sections.end(), {Blob::Own(targets.labels), Blob::Own(targets.weights),
                                   Blob::Own(targets.units), Blob::Own(folds.of_row)});
  sections.insert(sections.end(), table.fields.begin(), table.fields.end());
}

absl::StatusOr<OwnRows> UnpackRows(std::span<const Blob> sections, const Dataset& dataset) {
  const std::vector<Field> fields = FieldsOf(dataset.schema);
  if (sections.size() != kFirstField + fields.size())
    return BadInput("the data set's header does not describe its sections");
  const v1::Split::Kind split = dataset.split.kind();
  OwnRows rows{
      {sections[kWeights].As<double>().size(), {sections.begin() + kFirstField, sections.end()}},
      {Copy<double>(sections[kLabels]), Copy<double>(sections[kWeights]),
       Copy<uint32_t>(sections[kUnits]), split == v1::Split::FORWARD,
       static_cast<size_t>(LabelWidth(dataset.head))},
      {Copy<int32_t>(sections[kFolds]), split == v1::Split::NONE}};
  const Targets& targets = rows.targets;
  const size_t count = rows.table.rows;
  if (targets.labels.size() != count * targets.width || targets.units.size() != count ||
      !AreLabelsOf(dataset.head, targets) || !std::ranges::all_of(targets.weights, IsPositive)) {
    return BadInput("the data set lacks a label or a weight, or has one out of range");
  }
  if (rows.folds.of_row.size() != count)
    return BadInput("the data set's folds do not match its split");
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!FieldIsSound(fields[i], rows.table.fields[i], count))
      return BadInput("field ", i, " of the data set does not match its schema");
  }
  return rows;
}

// Every fold must have rows to hold out and rows to train on.
bool FoldsAreSound(const Dataset& dataset) {
  std::set<int32_t> used;
  for (const int32_t fold : dataset.folds.of_row) used.insert(fold);
  const int count = dataset.split.folds();
  return !used.empty() && *used.begin() >= Folds::kUnused && *used.rbegin() == count - 1 &&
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

bool RareEventsAreSound(const v1::DatasetHeader& header) {
  const v1::RareEvents& rare = header.split().rare_events();
  return !header.split().has_rare_events() ||
         (header.heads_size() == 1 && Decides(header.heads(0)) && rare.scored_share() > 1e-9 &&
          rare.scored_share() <= 1 && rare.useful_rows() > 1 && rare.useful_rows() <= INT32_MAX);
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
  return dataset.head.kind() == v1::Head::REGRESSION && !FitsLog(dataset.head) &&
         dataset.head.mean() > 0 && std::ranges::min(dataset.targets.labels) >= 0;
}

v1::DatasetHeader HeaderOf(const Dataset& dataset) {
  v1::DatasetHeader header;
  const bool is_plain = !dataset.head.has_metric() && !dataset.head.has_decision() &&
                        !dataset.split.has_rare_events() && MonotoneFields(dataset.schema).empty();
  header.set_has_featurizer(dataset.featurizer.size() > 0);
  if (dataset.featurizer_outline.width() > 0)
    *header.mutable_featurizer_outline() = dataset.featurizer_outline;
  const bool is_flat = !header.has_featurizer() && !HasTensors(dataset.schema);
  header.set_version(!is_flat ? kVersion : is_plain ? kPlainVersion : kFlatVersion);
  *header.mutable_schema() = dataset.schema;
  *header.mutable_heads() = ListHeads(dataset.head);
  for (const auto& [builder, rows] : dataset.own_rows) header.add_own_rows(builder);
  for (const auto& [builder, file] : dataset.earlier_models) header.add_earlier_models(builder);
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
  std::vector<Blob> sections = {Blob::Own(HeaderOf(dataset).SerializeAsString())};
  AppendRows(dataset.table, dataset.targets, dataset.folds, sections);
  for (const auto& [builder, rows] : dataset.own_rows) {
    std::vector<Blob> own;
    AppendRows(rows.table, rows.targets, rows.folds, own);
    sections.push_back(JoinSections(own));
  }
  for (const auto& [builder, file] : dataset.earlier_models) sections.push_back(file);
  if (dataset.featurizer.size() > 0) sections.push_back(dataset.featurizer);
  return JoinSections(sections);
}

absl::StatusOr<v1::DatasetHeader> UnpackHeader(const Blob& section) {
  v1::DatasetHeader header;
  if (!header.ParseFromString(std::string(section.bytes())) || header.version() < kPlainVersion ||
      header.version() > kVersion) {
    return BadInput(
        "the data set is damaged, or from another version of accrete; use the same on all "
        "machines");
  }
  if (!std::ranges::all_of(header.schema().columns(), HasSoundShape) ||
      FieldsOf(header.schema()).empty() || !CountsAreSound(header) || !RareEventsAreSound(header))
    return BadInput("the data set's header does not describe a table");
  RETURN_IF_ERROR(CheckHeads(header.heads()));
  return header;
}

absl::StatusOr<Dataset> UnpackDataset(const Blob& blob) {
  const std::vector<Blob> sections = SplitSections(blob);
  ASSIGN_OR_RETURN(const v1::DatasetHeader header,
                   UnpackHeader(sections.empty() ? Blob() : sections.front()));
  const size_t attached =
      header.own_rows_size() + header.earlier_models_size() + (header.has_featurizer() ? 1 : 0);
  if (attached >= sections.size())
    return BadInput("the data set's header does not describe its sections");
  Dataset dataset{
      .schema = header.schema(), .head = JoinHeads(header.heads()), .split = header.split()};
  auto next = sections.end() - static_cast<ptrdiff_t>(attached);
  ASSIGN_OR_RETURN(OwnRows rows, UnpackRows({sections.begin() + 1, next}, dataset));
  dataset.table = std::move(rows.table);
  dataset.targets = std::move(rows.targets);
  dataset.folds = std::move(rows.folds);
  if (!FoldsAreSound(dataset)) return BadInput("the data set's folds do not match its split");
  for (const std::string& builder : header.own_rows()) {
    ASSIGN_OR_RETURN(dataset.own_rows[builder], UnpackRows(SplitSections(*next++), dataset));
  }
  for (const std::string& builder : header.earlier_models())
    dataset.earlier_models[builder] = *next++;
  if (header.has_featurizer()) dataset.featurizer = *next;
  dataset.featurizer_outline = header.featurizer_outline();
  return dataset;
}

}  // namespace accrete
