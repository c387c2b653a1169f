#include "table/prepare/splitting.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/random.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/resolve.h"
#include "table/encode/text_features.h"
#include "table/fields.h"
#include "table/prepare/events.h"
#include "table/schema/categories.h"
#include "table/schema/columns.h"
#include "table/schema/labels.h"
#include "table/schema/numbers.h"
#include "table/split/units.h"
#include "table/tensor.h"

namespace accrete {
namespace {

// The fields by which rows can be told apart.
struct Features {
  std::vector<Row> Duplicates() const { return FindDuplicates(table, has_words); }
  bool RepeatNaturally(Rows duplicates) const {
    return RepeatsAreNatural(table, has_words, duplicates);
  }

  Table table;
  std::vector<bool> has_words;
};

bool IsCounter(std::span<const double> values) {
  return std::ranges::adjacent_find(
             values, [](double one, double next) { return next != one + 1; }) == values.end();
}

Features FeaturesOf(const v1::Schema& schema, const Table& table, bool with_counters = true) {
  Features features{{.rows = table.rows}};
  for (size_t place = 0; const Field& field : InputFields(schema)) {
    if (field.kind != Field::kHidden &&
        (with_counters || field.has_words() || !IsCounter(table[place]))) {
      features.table.fields.push_back(table.fields[place]);
      features.has_words.push_back(field.has_words());
    }
    ++place;
  }
  return features;
}

// Adds duplicates to the units, unless that would leave too few to split.
void TieDuplicates(Dataset& dataset, std::vector<std::string>& notes) {
  // A column that only numbers the rows would hide every duplicate.
  const Features features = FeaturesOf(dataset.schema, dataset.table, /*with_counters=*/false);
  const std::vector<Row> duplicates = features.Duplicates();
  const size_t repeats = dataset.table.rows - CountUnits(duplicates);
  if (repeats == 0) return;
  std::vector<Row>& units = dataset.targets.units;
  std::vector<Row> merged = MergeUnits(units, duplicates);
  constexpr size_t kFewestUnits = 8;
  if (features.RepeatNaturally(duplicates) ||
      CountUnits(merged) < std::min(kFewestUnits, CountUnits(units))) {
    if (features.table.fields.size() < dataset.table.fields.size()) return;
    notes.push_back(absl::StrCat("The columns take only ",
                                 Count(CountUnits(duplicates), "combination"),
                                 " of values, so the score is for new rows that repeat them."));
    return;
  }
  units = std::move(merged);
  notes.push_back(
      absl::StrCat("Kept ", Count(repeats, "duplicate row"), " in the same fold as the original."));
}

absl::StatusOr<double> ParseGap(const std::string& written, bool is_date) {
  constexpr double kDay = 86400;
  const std::optional<double> number =
      ParsePlainNumber(is_date ? absl::StripSuffix(written, "d") : written);
  double gap = number.value_or(kGap) * (is_date ? kDay : 1);
  if (absl::Duration length; !number && is_date && absl::ParseDuration(written, &length))
    gap = absl::ToDoubleSeconds(length);
  if (gap >= 0) return gap;
  return BadInput(
      "--order-gap must be ",
      is_date ? "a length of time, like 7d or 12h" : "a number from 0 up, as the column is one",
      ", not ", Quote(written));
}

absl::Status SplitByTime(const Cells& cells, const v1::JobSpec& spec, Dataset& dataset) {
  v1::ColumnSpec given = SpecOf(spec, spec.order_by());
  ASSIGN_OR_RETURN(LearnedColumn order, LearnColumn(cells, given));
  const bool is_date = order.column.type() == v1::Column::DATE;
  if (!is_date && order.column.type() != v1::Column::NUMBER) {
    if (!ParsePlainNumber(cells[0])) {
      return BadInput("--order-by needs dates or numbers, but ", Quote(cells.name()),
                      " starts with ", Quote(cells[0]));
    }
    given.set_type(v1::Column::NUMBER);  // Counters with leading zeros pass for codes.
    ASSIGN_OR_RETURN(order, LearnColumn(cells, given));
  }
  const std::span<const double> times = order.fields.front().As<double>();
  for (size_t i = 0; i < times.size(); ++i) {
    if (std::isnan(times[i]))
      return BadInput(cells.Place(i),
                      ": --order-by needs a value in every row; fill it in or remove the row");
  }
  ASSIGN_OR_RETURN(const double gap,
                   ParseGap(spec.has_order_gap() ? spec.order_gap() : "0", is_date));
  dataset.folds = SplitForward(times, gap);
  std::vector<Row> by_time = RowRange(0, times.size());
  std::ranges::stable_sort(by_time, {}, [&](Row row) { return times[row]; });
  for (Row rank = 0; rank < by_time.size(); ++rank) dataset.targets.units[by_time[rank]] = rank;
  dataset.targets.units_are_times = true;
  if (dataset.folds.Training(0).empty()) {
    return BadInput("--order-by leaves no earlier rows to train on; ", Quote(cells.name()),
                    " must span more time", gap > 0 ? " than --order-gap" : "");
  }
  return absl::OkStatus();
}

void Describe(v1::Split::Kind kind, const std::string& column, Dataset& dataset) {
  const std::vector<int32_t>& folds = dataset.folds.of_row;
  v1::Split& split = dataset.split;
  split.set_kind(kind);
  split.set_column(column);
  split.set_folds(std::ranges::max(folds) + 1);
  split.set_held_out_rows(std::ranges::count_if(folds, [](int32_t fold) { return fold >= 0; }));
  split.set_training_rows(split.folds() > 1 || dataset.folds.trains_on_all
                              ? folds.size()
                              : std::ranges::count(folds, Folds::kNeverHeldOut));
}

int ChooseFoldCount(const v1::JobSpec& spec, const v1::Cost& featurizer, const Dataset& dataset) {
  if (spec.has_folds()) return spec.folds();
  if (WeighsLastLayers(spec)) return 1;
  const bool has_rare_events = dataset.split.has_rare_events();
  const size_t rows =
      has_rare_events ? dataset.split.rare_events().useful_rows() : dataset.table.rows;
  int folds = DefaultFoldCount(rows, dataset.table.fields.size(),
                               std::max(1, LogitWidth(dataset.head) - 1), TimeLimit(spec));
  // Convolutions cost so much that the time is better spent on more nets than on more folds.
  if (HasImagesOrSequences(dataset.schema)) folds = rows >= 5000 ? 1 : 4;
  // A hold-out would have too few of the events to stop and mix by.
  if (has_rare_events) folds = std::max(folds, 2);
  // A model holds each member once per fold, so tight bounds are better spent on fewer folds.
  constexpr double kModestBytes = 100e3;
  constexpr double kModestLatency = 25e-6;
  const auto texts = static_cast<double>(
      std::ranges::count(FieldsOf(dataset.schema), Field::kTokens, &Field::kind));
  const double fixed_bytes =
      texts * TextFeatureBytes(dataset.head) + static_cast<double>(featurizer.bytes());
  const double models =
      std::min(SizeLimit(spec).value_or(HUGE_VAL) / (kModestBytes + fixed_bytes),
               LatencyLimit(spec).value_or(HUGE_VAL) / (kModestLatency + featurizer.latency()));
  if (models >= 4) return models >= 16 ? folds : std::min(folds, 4);
  // A tenth of a small table is too little to validate on, if there is any choice.
  return rows >= 5000 || (fixed_bytes > 0 && models < 2) ? 1 : 2;
}

}  // namespace

// Merging two groups can only make the score more cautious. So they match loosely, and rows
// without a group make one.
std::vector<Row> FindGroups(const Cells& cells) {
  absl::flat_hash_map<std::string, Row> firsts;
  std::vector<Row> groups(cells.size());
  for (Row row = 0; row < cells.size(); ++row) {
    groups[row] = firsts.emplace(LooseCategoryKey(cells[row]), row).first->second;
  }
  return groups;
}

absl::Status SplitRows(const TextTable& text, Rows rows, const v1::JobSpec& spec,
                       const PoolFiles& files, bool needs_folds, Dataset& dataset,
                       std::vector<std::string>& notes) {
  dataset.targets.units = RowRange(0, rows.size());
  if (spec.has_group()) {
    ASSIGN_OR_RETURN(const size_t place, At("--group", text.Find(spec.group())));
    RETURN_IF_ERROR(At("--group", text.CheckIsText(place)));
    dataset.targets.units = FindGroups({text, place, rows});
    if (CountUnits(dataset.targets.units) < 2)
      return BadInput("--group needs at least two groups, but ", Quote(spec.group()), " has one");
  }
  if (spec.has_order_by()) {
    ASSIGN_OR_RETURN(const size_t place, At("--order-by", text.Find(spec.order_by())));
    RETURN_IF_ERROR(At("--order-by", text.CheckIsText(place)));
    RETURN_IF_ERROR(SplitByTime({text, place, rows}, spec, dataset));
    Describe(v1::Split::FORWARD, spec.order_by(), dataset);
    return absl::OkStatus();
  }
  if (spec.has_folds() && spec.folds() == 0) {
    dataset.folds = {std::vector<int32_t>(rows.size()), /*trains_on_all=*/true};
    Describe(v1::Split::NONE, "", dataset);
    notes.emplace_back(
        "Warning: with `folds: 0` no rows are held out, so every score is on the training rows.");
    return absl::OkStatus();
  }
  TieDuplicates(dataset, notes);
  if (rows.size() < 2) return BadInput("one row cannot be split; add more, or set `folds: 0`");
  const Strata strata = StrataOf(dataset);
  const int folds = std::max(ChooseFoldCount(spec, files.featurizer_cost, dataset),
                             needs_folds && !spec.has_folds() ? 2 : 1);
  const int most_folds = MostFoldsWithEvents(dataset);
  const uint64_t seed = DeriveSeed(spec.seed(), "split");
  if (folds == 1) {
    dataset.folds = HoldOut(strata.targets, strata.are_classes, most_folds, seed);
    Describe(v1::Split::HOLD_OUT, spec.group(), dataset);
  } else {
    dataset.folds =
        DealFolds(strata.targets, strata.are_classes, std::min(folds, most_folds), seed);
    Describe(spec.has_group() ? v1::Split::GROUPS : v1::Split::STRATIFIED, spec.group(), dataset);
    if (folds > most_folds) notes.push_back(ExplainFewerFolds(dataset, folds));
  }
  return absl::OkStatus();
}

absl::Status AddValidation(const TextTable& validation, const PoolFiles& files, Dataset& dataset,
                           std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const LabelledRows labelled, ReadLabels(validation, dataset.head));
  notes.insert(notes.end(), validation.notes.begin(), validation.notes.end());
  notes.insert(notes.end(), labelled.notes.begin(), labelled.notes.end());
  ASSIGN_OR_RETURN(Table more, ApplySchema(dataset.schema, validation, labelled.rows, &notes));
  RETURN_IF_ERROR(RunEarlierModels(validation, labelled.rows, files, dataset, more));

  const Table training = dataset.table;
  dataset.table = JoinTables(dataset.schema, training, more);
  const Features features = FeaturesOf(dataset.schema, dataset.table);
  Targets& targets = dataset.targets;
  targets.labels = Joined<double>(targets.labels, labelled.targets.labels);
  targets.weights = Joined<double>(targets.weights, labelled.targets.weights);
  targets.units = features.Duplicates();
  dataset.folds.of_row.assign(training.rows, Folds::kNeverHeldOut);
  dataset.folds.of_row.resize(dataset.table.rows, 0);
  Describe(v1::Split::VALIDATION_FILE, "", dataset);

  const size_t seen = std::ranges::count_if(Rows(targets.units).last(more.rows),
                                            [&](Row first) { return first < training.rows; });
  if (features.RepeatNaturally(targets.units)) targets.units = RowRange(0, dataset.table.rows);
  if (seen > 0) {
    notes.push_back(absl::StrCat(
        "Warning: ", seen, " of the ", more.rows, " rows of ", validation.name(),
        " are also training rows, which flatters the score unless new rows will be too."));
  }
  return absl::OkStatus();
}

void SplitOwnRows(const Dataset& dataset, OwnRows& rows) {
  const Table& more = rows.table;
  const Targets& targets = rows.targets;
  const Features own = FeaturesOf(dataset.schema, dataset.table);
  const bool repeats_are_natural = own.RepeatNaturally(own.Duplicates());
  Features joined = FeaturesOf(dataset.schema, JoinTables(dataset.schema, dataset.table, more));
  const std::vector<double> labels = Joined<double>(dataset.targets.labels, targets.labels);
  for (size_t k = 0; repeats_are_natural && k < targets.width; ++k) {
    std::vector<double> column(joined.table.rows);
    for (size_t row = 0; row < column.size(); ++row) column[row] = labels[row * targets.width + k];
    joined.table.fields.push_back(Blob::Own(std::move(column)));
    joined.has_words.push_back(false);
  }
  const std::vector<Row> firsts = joined.Duplicates();

  absl::flat_hash_map<Row, std::vector<int32_t>> folds;  // Of the job's rows, by their first twin.
  for (Row row = 0; row < dataset.table.rows; ++row)
    folds[firsts[row]].push_back(dataset.folds.of_row[row]);
  absl::flat_hash_map<Row, size_t> dealt;
  rows.targets.units.assign(firsts.end() - static_cast<ptrdiff_t>(more.rows), firsts.end());
  rows.folds.trains_on_all = dataset.folds.trains_on_all;
  for (const Row first : rows.targets.units) {
    const std::vector<int32_t>& twins = folds[first];
    // Natural repeats lie in all folds, so their copies stand for them in turn.
    rows.folds.of_row.push_back(twins.empty()         ? Folds::kNeverHeldOut
                                : repeats_are_natural ? twins[dealt[first]++ % twins.size()]
                                                      : std::ranges::max(twins));
  }
}

}  // namespace accrete
