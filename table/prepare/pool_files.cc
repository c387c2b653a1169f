#include "table/prepare/pool_files.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "proto/spec/resolve.h"
#include "table/fields.h"
#include "table/prepare/splitting.h"
#include "table/schema/categories.h"
#include "table/schema/labels.h"

namespace accrete {
namespace {

absl::Status CheckRange(const Cells& cells, std::span<const double> values, const v1::Head& head) {
  if (IsQuantity(head.kind()) && head.kind() != v1::Head::POISSON) return absl::OkStatus();
  const bool is_chance = !IsQuantity(head.kind());
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] < 0 || (is_chance && values[i] > 1)) {
      return BadInput(cells.Place(i), ": a prediction for ", Quote(head.name()), " must be ",
                      is_chance ? "a probability from 0 to 1" : "at least 0", ", not ",
                      Quote(cells[i]));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckColumns(const TextTable& text, Rows rows, const v1::PredictionsRecipe& recipe,
                          const Dataset& dataset) {
  if (recipe.columns_size() != LogitWidth(dataset.head)) {
    return BadInput(
        "the job has ", Count(LogitWidth(dataset.head), "logit"),
        ", so `predictions` needs as many `columns`, in the order of heads and classes");
  }
  const auto& columns = dataset.schema.columns();
  for (int k = 0; const HeadPart& part : PartsOf(dataset.head)) {
    for (size_t left = part.logits.size; left > 0; --left) {
      const std::string& name = recipe.columns(k++);
      ASSIGN_OR_RETURN(const size_t place, text.Find(name));
      const auto column = std::ranges::find(columns, name, &v1::Column::name);
      if (column == columns.end()) return BadInput("the column ", Quote(name), " has no number");
      const size_t field = FirstFieldOf(dataset.schema, static_cast<int>(column - columns.begin()));
      RETURN_IF_ERROR(CheckRange({text, place, rows}, dataset.table[field], part.head));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<OwnRows> ReadOwnRows(const TextTable& text, const Dataset& dataset,
                                    std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(LabelledRows labelled, ReadLabels(text, dataset.head));
  notes.insert(notes.end(), text.notes.begin(), text.notes.end());
  notes.insert(notes.end(), labelled.notes.begin(), labelled.notes.end());
  ASSIGN_OR_RETURN(Table table, ApplySchema(dataset.schema, text, labelled.rows, &notes));
  OwnRows own{std::move(table), std::move(labelled.targets)};
  SplitOwnRows(dataset, own);
  return own;
}

// They are gaps until FillPredictions.
void ReserveColumns(const std::string& builder, Dataset& dataset) {
  const Blob gaps = Blob::Own(std::vector(dataset.table.rows, kGap));
  for (int k = 0; k < LogitWidth(dataset.head); ++k) {
    v1::Column& column = *dataset.schema.add_columns();
    column.set_name(absl::StrCat(builder, "[", k, "]"));
    column.set_is_reserved(true);
    column.set_predicted_by(builder);
    dataset.table.fields.push_back(gaps);
  }
}

}  // namespace

const v1::Column* PoolFiles::FindFeaturized(const std::string& name) const {
  const auto found = std::ranges::find(featurized.columns(), name, &v1::Column::name);
  return found == featurized.columns().end() ? nullptr : &*found;
}

absl::StatusOr<LearnedColumn> RelearnFeaturized(const Cells& cells, const v1::Column& earlier) {
  ASSIGN_OR_RETURN(LearnedColumn learned, At("--featurizer", RelearnColumn(cells, earlier)));
  if (earlier.categories().empty()) return learned;
  const CategoryIndex present(learned.column.categories());
  for (const std::string& category : earlier.categories()) {
    if (std::isnan(present.Find(category))) learned.column.add_categories(category);
  }
  v1::Schema alone;
  *alone.add_columns() = learned.column;
  ASSIGN_OR_RETURN(Table table, ApplySchema(alone, cells.table, cells.rows));
  learned.fields = std::move(table.fields);
  return learned;
}

bool HoldsPredictions(const v1::JobSpec& spec, const std::string& column) {
  return std::ranges::any_of(spec.generator().pool().builders(), [&](const v1::Builder& builder) {
    return std::ranges::count(builder.predictions().columns(), column) > 0;
  });
}

absl::Status AddPredictions(const TextTable& text, Rows rows, const v1::JobSpec& spec,
                            const PoolFiles& files, Dataset& dataset) {
  for (int i = 0; i < spec.generator().pool().builders_size(); ++i) {
    const v1::PredictionsRecipe& recipe = spec.generator().pool().builders(i).predictions();
    if (recipe.columns().empty()) continue;
    RETURN_IF_ERROR(At(PlaceOfBuilder(spec, i), CheckColumns(text, rows, recipe, dataset)));
  }
  for (const auto& [builder, model] : files.models) {
    dataset.earlier_models[builder] = model.file;
    ReserveColumns(builder, dataset);
  }
  for (const std::string& member : spec.foreign_members()) ReserveColumns(member, dataset);
  return RunEarlierModels(text, rows, files, dataset, dataset.table);
}

absl::Status RunEarlierModels(const TextTable& text, Rows rows, const PoolFiles& files,
                              const Dataset& dataset, Table& table) {
  for (const auto& [builder, model] : files.models) {
    ASSIGN_OR_RETURN(const Matrix<double> predictions,
                     At("the model of " + Quote(builder), model.predict(dataset.head, text, rows)));
    FillPredictions(dataset.schema, builder, predictions, table);
  }
  return absl::OkStatus();
}

absl::Status AddOwnRows(const PoolFiles& files, Dataset& dataset, std::vector<std::string>& notes) {
  for (const auto& [builder, text] : files.tables) {
    ASSIGN_OR_RETURN(OwnRows own, ReadOwnRows(text, dataset, notes));
    dataset.own_rows[builder] = std::move(own);
  }
  return absl::OkStatus();
}

}  // namespace accrete
