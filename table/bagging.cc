#include "table/bagging.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "base/status.h"
#include "table/fields.h"
#include "table/split/rare_events.h"

namespace accrete {
namespace {

bool MayRead(const v1::Builder& builder, const std::string& column) {
  return builder.columns().empty() || std::ranges::count(builder.columns(), column) > 0;
}

void Append(const OwnRows& own, Dataset& dataset) {
  dataset.table = JoinTables(dataset.schema, dataset.table, own.table);
  Targets& targets = dataset.targets;
  targets.labels = Joined<double>(targets.labels, own.targets.labels);
  targets.weights = Joined<double>(targets.weights, own.targets.weights);
  targets.units = Joined<uint32_t>(targets.units, own.targets.units);
  dataset.folds.of_row.resize(dataset.table.rows, Folds::kNeverHeldOut);
}

std::vector<Row> Draw(Rows rows, const v1::SampleSpec& sample, uint64_t seed) {
  const auto count =
      static_cast<size_t>(std::ceil(sample.share() * static_cast<double>(rows.size())));
  if (!sample.replace()) return SampleRows(rows, count, seed);
  Random random(seed);
  std::vector<Row> drawn(count);
  for (Row& row : drawn) row = rows[random.Below(rows.size())];
  std::ranges::sort(drawn);
  return drawn;
}

}  // namespace

absl::StatusOr<Bag> FillBag(const Dataset& dataset, const v1::Builder& builder,
                            std::optional<int> fold, uint64_t seed) {
  Bag bag;
  if (builder.has_sample() || builder.has_file() || !builder.columns().empty()) {
    bag.dataset = Dataset{SchemaFor(builder, dataset.schema),
                          dataset.head,
                          dataset.table,
                          dataset.targets,
                          dataset.split,
                          dataset.folds};
    if (ReadsFeaturizer(builder, dataset.featurizer_outline))
      bag.dataset->featurizer = dataset.featurizer;
  }
  if (!builder.has_file()) {
    bag.rows = fold ? dataset.folds.Training(*fold) : RowRange(0, dataset.table.rows);
  } else if (const auto own = dataset.own_rows.find(builder.name());
             own != dataset.own_rows.end()) {
    Append(own->second, *bag.dataset);
    bag.rows = fold ? own->second.folds.Training(*fold) : RowRange(0, own->second.table.rows);
    for (Row& row : bag.rows) row += dataset.table.rows;
  }
  if (bag.rows.empty()) return BadInput("its file has no rows but those that are held out");
  if (builder.has_sample()) bag.rows = Draw(bag.rows, builder.sample(), DeriveSeed(seed, "sample"));
  if (!builder.has_max_rows()) return bag;
  // Tasks share a sample, and with it the features that were learned from its texts. But with rare
  // events it is small, and the members together should see more of the common class.
  const bool is_shared =
      !dataset.split.has_rare_events() ||
      std::ranges::count(FieldsOf(dataset.schema), Field::kTokens, &Field::kind) > 0;
  ClassSample sample = SampleSparingRareClasses(
      bag.dataset ? *bag.dataset : dataset, dataset.head, bag.rows, builder.max_rows(),
      is_shared ? fold.value_or(0) : DeriveSeed(seed, "rows"));
  bag.rows = std::move(sample.rows);
  bag.head = std::move(sample.head);
  return bag;
}

bool ReadsFeaturizer(const v1::Builder& builder, const v1::FeaturizerOutline& featurizer) {
  if (!builder.net().layers().empty())
    return std::ranges::any_of(builder.net().layers(), &v1::LayerSpec::has_featurizer);
  if (!builder.has_net()) return false;
  // A stored data set may have no outline, and then its featurizer may read any column.
  if (featurizer.columns().empty()) return builder.columns().empty();
  return std::ranges::all_of(featurizer.columns(),
                             [&](const std::string& column) { return MayRead(builder, column); });
}

v1::Schema SchemaFor(const v1::Builder& builder, v1::Schema schema) {
  for (v1::Column& column : *schema.mutable_columns()) {
    if (!MayRead(builder, column.name())) column.set_is_reserved(true);
  }
  return schema;
}

}  // namespace accrete
