#include "table/schema/prepare.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "table/schema/columns.h"
#include "table/schema/labels.h"

namespace accrete {
namespace {

using Types = std::map<std::string, v1::Column::Type>;

absl::StatusOr<Types> ReadTypes(const TextTable& text, const v1::JobSpec& spec) {
  Types types;
  for (const std::string& name : spec.numbers()) {
    RETURN_IF_ERROR(At("numbers", text.Find(name).status()));
    types[name] = v1::Column::NUMBER;
  }
  for (const std::string& name : spec.categories()) {
    RETURN_IF_ERROR(At("categories", text.Find(name).status()));
    if (types.emplace(name, v1::Column::CATEGORY).first->second != v1::Column::CATEGORY) {
      return BadInput(Quote(name), " is under both `numbers` and `categories`; keep one");
    }
  }
  return types;
}

absl::StatusOr<std::set<std::string>> ReadExclusions(const TextTable& text,
                                                     const v1::JobSpec& spec) {
  std::set<std::string> excluded = {spec.label()};
  if (!spec.weight().empty()) excluded.insert(spec.weight());
  for (const std::string& name : spec.ignore()) {
    if (std::ranges::count(text.names, name) == 0) return At("--ignore", text.Find(name).status());
    excluded.insert(name);
  }
  return excluded;
}

bool IsConstant(const std::vector<double>& values) {
  return std::ranges::all_of(values, [first = values.front()](double value) {
    return value == first || (std::isnan(value) && std::isnan(first));
  });
}

}  // namespace

absl::StatusOr<PreparedDataset> PrepareDataset(const TextTable& text, const v1::JobSpec& spec) {
  Dataset dataset;
  dataset.head.set_name(spec.label());
  dataset.head.set_kind(spec.task());
  dataset.head.set_weight_column(spec.weight());
  ASSIGN_OR_RETURN(LabelledRows labelled, LearnLabels(text, dataset.head));
  ASSIGN_OR_RETURN(const Types types, ReadTypes(text, spec));
  ASSIGN_OR_RETURN(const std::set<std::string> excluded, ReadExclusions(text, spec));

  std::map<std::string, std::vector<std::string>> dropped;  // By reason.
  for (size_t place = 0; place < text.names.size(); ++place) {
    const std::string& name = text.names[place];
    if (excluded.contains(name)) continue;
    if (name.empty()) {  // Row numbers, as pandas and R write them.
      dropped["no name"].push_back(absl::StrCat("column ", place + 1));
      continue;
    }
    RETURN_IF_ERROR(text.Find(name).status());
    const auto type = types.contains(name) ? std::optional(types.at(name)) : std::nullopt;
    ASSIGN_OR_RETURN(v1::Column column, InferColumn(text, place, labelled.rows, type));
    ASSIGN_OR_RETURN(std::vector<double> values, ConvertColumn(text, place, labelled.rows, column));
    if (IsConstant(values)) {
      const bool unique = column.type() == v1::Column::CATEGORY && column.categories().empty();
      dropped[unique ? "text that never repeats" : "the same in every row"].push_back(Quote(name));
      continue;
    }
    *dataset.schema.add_columns() = std::move(column);
    dataset.table.columns.push_back(Blob::Own(std::move(values)));
  }

  for (const auto& [reason, names] : dropped) {
    labelled.notes.push_back(
        absl::StrCat("Left out ", absl::StrJoin(names, ", "), ": ", reason, "."));
  }
  if (dataset.table.columns.empty()) {
    return BadInput("no column is left to learn from; add one that varies between rows. ",
                    absl::StrJoin(labelled.notes, " "));
  }
  dataset.table.rows = labelled.rows.size();
  dataset.targets = std::move(labelled.targets);
  return PreparedDataset{std::move(dataset), std::move(labelled.notes)};
}

}  // namespace accrete
