#include "table/prepare/prepare.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/resolve.h"
#include "table/prepare/checks.h"
#include "table/prepare/events.h"
#include "table/prepare/leaks.h"
#include "table/prepare/splitting.h"
#include "table/schema/columns.h"
#include "table/schema/drift.h"
#include "table/schema/inference.h"
#include "table/schema/labels.h"
#include "table/split/rare_events.h"
#include "table/tensor.h"
#include "table/tensor_labels.h"

namespace accrete {
namespace {

// The places of the columns to learn from.
absl::StatusOr<std::vector<size_t>> ChooseColumns(const TextTable& text, const v1::JobSpec& spec) {
  const std::vector<std::string> labels = LabelColumns(spec);
  std::set<std::string> excluded(labels.begin(), labels.end());
  // New rows will be of new groups, so a group's name would only be learned by heart.
  if (spec.has_group()) excluded.insert(spec.group());
  if (!spec.weight().empty()) excluded.insert(spec.weight());
  // New pictures will not come sorted into a folder for each class.
  if (std::ranges::count(text.types, TextTable::Type::kFileName) > 0) excluded.insert("label");
  for (const std::string& name : spec.ignore()) {
    if (std::ranges::count(text.names, name) == 0) return At("--ignore", text.Find(name).status());
    excluded.insert(name);
  }
  for (const v1::ColumnSpec& column : spec.columns()) {
    const bool is_monotone = column.monotone() != v1::Column::FREE;
    RETURN_IF_ERROR(At(is_monotone ? "--monotone" : "columns", text.Find(column.name()).status()));
    if (is_monotone && excluded.contains(column.name())) {
      return BadInput("--monotone: ", Quote(column.name()),
                      " is a label, is ignored, or gives weights or groups, so it is no input");
    }
  }
  std::vector<size_t> places;
  std::set<std::string> seen;
  for (size_t place = 0; place < text.names.size(); ++place) {
    const std::string& name = text.names[place];
    if (excluded.contains(name) || text.TypeOf(place) == TextTable::Type::kFileName) continue;
    if (!name.empty() && !seen.insert(name).second) return text.Find(name).status();
    places.push_back(place);
  }
  return places;
}

bool IsConstant(const Cells& cells, const LearnedColumn& learned) {
  if (learned.fields.empty()) return true;
  if (IsTensor(learned.column.type())) {
    const Table table{.fields = learned.fields};
    return std::ranges::all_of(RowRange(0, cells.size()), [&](Row row) {
      return std::ranges::equal(table.Tokens(0, row), table.Tokens(0, 0));
    });
  }
  const std::span<const double> values = learned.fields.front().As<double>();
  for (size_t i = 1; i < cells.size(); ++i) {
    const bool same =
        learned.column.type() == v1::Column::TEXT
            ? cells[i] == cells[0]
            : values[i] == values[0] || (std::isnan(values[i]) && std::isnan(values[0]));
    if (!same) return false;
  }
  return true;
}

// A key differs in every row, and its name or its spelling says what it is. Learning from one is
// at best noise, and in a file sorted by label it is a leak.
bool IsKey(const Cells& cells, const LearnedColumn& learned) {
  const bool named = IsKeyName(cells.name());
  if (named && learned.column.type() == v1::Column::NUMBER) {
    const std::span<const double> values = learned.fields.front().As<double>();
    if (!std::ranges::all_of(values, [](double value) { return value == std::floor(value); }))
      return false;
  } else if (learned.column.type() != v1::Column::TEXT) {
    return false;
  }
  constexpr size_t kShortestRandomKey = 8;
  absl::flat_hash_set<absl::string_view> seen;
  for (size_t i = 0; i < cells.size(); ++i) {
    const absl::string_view cell = cells[i];
    const bool random =
        cell.size() >= kShortestRandomKey &&
        cell.find_first_not_of("0123456789abcdefABCDEF-") == absl::string_view::npos;
    if (!(named || random) || !seen.insert(cell).second) return false;
  }
  return true;
}

bool HasGaps(const LearnedColumn& learned) {
  const v1::Column::Type type = learned.column.type();
  return (type == v1::Column::NUMBER || type == v1::Column::DATE) &&
         std::ranges::any_of(learned.fields.front().As<double>(),
                             [](double value) { return std::isnan(value); });
}

struct Verdict {
  absl::StatusOr<LearnedColumn> learned;
  std::string reason_to_drop;
};

Verdict Judge(const Cells& cells, const v1::JobSpec& spec) {
  // Row numbers, as pandas and R write them, or what follows a last separator.
  if (cells.name().empty()) return {LearnedColumn(), "no name"};
  v1::ColumnSpec given = SpecOf(spec, cells.name());
  const bool is_reserved = HoldsPredictions(spec, cells.name());
  if (is_reserved) given.set_type(v1::Column::NUMBER);
  Verdict verdict{LearnColumn(cells, given)};
  if (!verdict.learned.ok() && is_reserved)
    return {At("`predictions` needs a column of numbers", verdict.learned.status())};
  if (!verdict.learned.ok()) return verdict;
  verdict.learned->column.set_is_reserved(is_reserved);
  if (IsConstant(cells, *verdict.learned) &&
      (!given.has_type() || cells[0].empty() || HasGaps(*verdict.learned) ||
       verdict.learned->fields.empty())) {
    verdict.reason_to_drop = "the same in every row";
  } else if (!given.has_type() && IsKey(cells, *verdict.learned)) {
    verdict.reason_to_drop = "a key, different in every row";
  }
  return verdict;
}

// The earlier model settles the matter, unless the spec brings a column in or gives it a new type
// or shape.
Verdict JudgeLike(const Cells& cells, const v1::JobSpec& spec, const v1::Schema& like) {
  const auto earlier = std::ranges::find(like.columns(), cells.name(), &v1::Column::name);
  const v1::ColumnSpec& given = SpecOf(spec, cells.name());
  if (earlier != like.columns().end() && !earlier->is_reserved() &&
      (!given.has_type() || given.type() == earlier->type()) &&
      std::ranges::mismatch(given.shape(), earlier->shape()).in1 == given.shape().end())
    return {RelearnColumn(cells, *earlier)};
  Verdict verdict = Judge(cells, spec);
  if (given.has_name() || HoldsPredictions(spec, cells.name()) || !verdict.reason_to_drop.empty())
    return verdict;
  return {LearnedColumn(), "not in the earlier model"};
}

// Adds what is measured on the cells of a column that is kept.
void Measure(const Cells& cells, const v1::JobSpec& spec, Verdict& verdict) {
  if (!verdict.learned.ok() || !verdict.reason_to_drop.empty()) return;
  LearnedColumn& learned = *verdict.learned;
  if (learned.fields.empty()) {
    verdict.reason_to_drop = "no value that repeats";
    return;
  }
  learned.column.set_has_gaps(HasGaps(learned));
  v1::Profile& profile = *learned.column.mutable_profile() =
      MeasureProfile(learned.column, cells, learned.fields);
  if (cells.name() != spec.order_by()) return;
  // Later rows are meant to have later values.
  profile.clear_quantiles();
  profile.clear_shares_up_to();
}

std::string SayThatNothingMoved(const v1::Schema& like) {
  return std::ranges::any_of(like.columns(), &v1::Column::has_profile)
             ? "No column has moved far since the earlier model."
             : "The earlier model is too old to tell whether columns have moved; the new one will.";
}

absl::Status Constrain(const v1::JobSpec& spec, const v1::Head& head, v1::Column& column) {
  column.set_monotone(SpecOf(spec, column.name()).monotone());
  if (column.monotone() == v1::Column::FREE) return absl::OkStatus();
  if (IsTensor(column.type())) {
    return BadInput("--monotone needs numbers or dates, but ", Quote(column.name()),
                    " has several values in each row; name another column");
  }
  if (column.type() != v1::Column::NUMBER && column.type() != v1::Column::DATE) {
    return BadInput(
        "--monotone needs numbers or dates, but ", Quote(column.name()),
        " has values without an order; number them, or give it `type: number` in a spec");
  }
  for (const HeadPart& part : PartsOf(head)) {
    if (part.head.kind() != v1::Head::MULTICLASS) continue;
    return BadInput("--monotone needs a prediction that can rise or fall, but ",
                    Quote(part.head.name()),
                    " has several classes; if they are numbers, pass --task regression");
  }
  return absl::OkStatus();
}

absl::Status LearnColumns(const TextTable& text, Rows rows, const v1::JobSpec& spec,
                          const PoolFiles& files, const v1::Schema* like,
                          PreparedDataset& prepared) {
  ASSIGN_OR_RETURN(std::vector<size_t> places, ChooseColumns(text, spec));
  if (like != nullptr) {
    // The order in which a new file lists its columns should not change the model.
    std::ranges::stable_sort(places, {}, [&](size_t place) {
      return std::ranges::find(like->columns(), text.names[place], &v1::Column::name) -
             like->columns().begin();
    });
  }
  std::vector<Verdict> verdicts(places.size());
  tbb::parallel_for(size_t{0}, places.size(), [&](size_t i) {
    const Cells cells{text, places[i], rows};
    if (const v1::Column* earlier = files.FindFeaturized(cells.name())) {
      verdicts[i] = {RelearnFeaturized(cells, *earlier)};
    } else {
      verdicts[i] = like == nullptr ? Judge(cells, spec) : JudgeLike(cells, spec, *like);
    }
    Measure(cells, spec, verdicts[i]);
  });

  Dataset& dataset = prepared.dataset;
  dataset.table.rows = rows.size();
  std::map<std::string, std::vector<std::string>> dropped;  // By reason.
  std::vector<std::string> drifts;
  for (size_t i = 0; i < places.size(); ++i) {
    ASSIGN_OR_RETURN(LearnedColumn learned, std::move(verdicts[i].learned));
    if (const std::string& name = text.names[places[i]]; !verdicts[i].reason_to_drop.empty()) {
      dropped[verdicts[i].reason_to_drop].push_back(
          name.empty() ? absl::StrCat("column ", places[i] + 1) : Quote(name));
      continue;
    }
    RETURN_IF_ERROR(Constrain(spec, dataset.head, learned.column));
    *dataset.schema.add_columns() = std::move(learned.column);
    drifts.push_back(std::move(learned.drift));
    dataset.table.fields.insert(dataset.table.fields.end(), learned.fields.begin(),
                                learned.fields.end());
    if (!learned.note.empty()) prepared.notes.push_back(learned.note);
  }
  for (const auto& [reason, names] : dropped) {
    prepared.notes.push_back(
        absl::StrCat("Left out ", absl::StrJoin(names, ", "), ": ", reason, "."));
  }
  if (like != nullptr) {
    prepared.notes.push_back(ListDrift(text.name(), drifts).value_or(SayThatNothingMoved(*like)));
  }
  if (!dataset.table.fields.empty()) return absl::OkStatus();
  return BadInput(text.name(),
                  " has no column left to learn from; add one that varies between rows. ",
                  absl::StrJoin(prepared.notes, " "));
}

}  // namespace

absl::StatusOr<PreparedDataset> PrepareDataset(const TextTable& text, const v1::JobSpec& spec,
                                               const TextTable* validation, const PoolFiles& files,
                                               const PrepareOptions& options) {
  if (validation != nullptr && (spec.has_group() || spec.has_order_by() || spec.has_folds())) {
    return BadInput(
        "--validation is the split, so it cannot go with --group, --order-by or `folds`; keep one");
  }
  PreparedDataset prepared{.notes = text.notes};
  Dataset& dataset = prepared.dataset;
  ASSIGN_OR_RETURN(LabelledRows labelled, LearnLabels(text, spec, dataset.head));
  dataset.targets = std::move(labelled.targets);
  RETURN_IF_ERROR(CheckClassesAreNoTensors(dataset));
  prepared.notes.insert(prepared.notes.end(), labelled.notes.begin(), labelled.notes.end());
  RETURN_IF_ERROR(LearnColumns(text, labelled.rows, spec, files, options.like, prepared));
  RETURN_IF_ERROR(LearnTensorLabels(dataset));
  RETURN_IF_ERROR(AddPredictions(text, labelled.rows, spec, files, dataset));
  if (const auto rare = FindRareEvents(dataset)) *dataset.split.mutable_rare_events() = *rare;
  RETURN_IF_ERROR(validation == nullptr
                      ? SplitRows(text, labelled.rows, spec, files, options.scores_every_row,
                                  dataset, prepared.notes)
                      : AddValidation(*validation, files, dataset, prepared.notes));
  prepared.rows = std::move(labelled.rows);
  if (!options.scores_every_row && !spec.user_metrics()) ThinScoredRows(dataset);
  RETURN_IF_ERROR(CheckHeadsAreOnBothSides(dataset));
  RETURN_IF_ERROR(CheckEventsAreOnBothSides(dataset, prepared.notes));
  RETURN_IF_ERROR(AddOwnRows(files, dataset, prepared.notes));
  if (spec.debug()) {
    RETURN_IF_ERROR(RefuseNonFinite(text, dataset));
    if (validation != nullptr) RETURN_IF_ERROR(RefuseNonFinite(*validation, dataset));
    for (const auto& [builder, own] : files.tables) RETURN_IF_ERROR(RefuseNonFinite(own, dataset));
  }

  constexpr size_t kMostWarnings = 5;
  const std::vector<std::string> giveaways = FindGiveaways(dataset);
  for (const std::string& name :
       std::span(giveaways).first(std::min(giveaways.size(), kMostWarnings))) {
    prepared.notes.push_back(
        absl::StrCat("Warning: ", Quote(name),
                     " alone nearly gives the label away. If it is not known "
                     "when you predict, this is a leak: leave it out with --ignore."));
  }
  return prepared;
}

}  // namespace accrete
