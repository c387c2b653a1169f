#include "table/encode/net_inputs.h"

#include <array>
#include <cmath>
#include <utility>

#include "base/status.h"
#include "table/encode/category_features.h"
#include "table/encode/number_features.h"
#include "table/encode/processors.h"
#include "table/encode/text_features.h"

namespace accrete {
namespace {

// Every step updates a whole embedding table, so its size is bounded.
constexpr int kMostCodes = 2000;

// Returns the size of the table. Categories seen once share code 0, which trains it for new ones.
int AddCodes(size_t field, int categories, std::span<const double> cells, Rows rows,
             FeatureList& codes) {
  std::vector<int> counts(categories);
  for (const Row row : rows) {
    if (!std::isnan(cells[row])) ++counts[static_cast<size_t>(cells[row])];
  }
  v1::Feature feature = FeatureOf(field);
  int size = 1;
  for (const int count : counts) {
    feature.mutable_lookup()->add_values(
        static_cast<float>(count > 1 && size < kMostCodes ? size++ : 0));
  }
  codes.Add(std::move(feature));
  return size;
}

v1::Feature GapFlag(size_t field) {
  v1::Feature gap = FeatureOf(field);
  gap.mutable_gap_flag();
  return gap;
}

bool IsWanted(const Field& field, const v1::Schema& schema, const NetInputOptions& options) {
  const std::string& name = schema.columns(field.column).name();
  return field.kind != Field::kHidden && std::ranges::count(options.skipped_columns, name) == 0 &&
         (options.columns.empty() || std::ranges::count(options.columns, name) > 0);
}

}  // namespace

NetInputs FitNetInputs(FeatureStore& store, Rows training, const NetInputOptions& options) {
  const Dataset& dataset = store.dataset();
  const std::vector<Field> fields = LearnableFields(dataset.schema);
  const FeatureStore::ByField& scaled = store.Scaled();
  const FeatureStore::ByField& numbers = options.ranks ? store.Ranked() : scaled;
  const FeatureStore::ByField& texts = store.Texts(training);
  NetInputs inputs;
  FeatureList flags;
  FeatureList codes;
  for (size_t field = 0; field < fields.size(); ++field) {
    if (!IsWanted(fields[field], dataset.schema, options)) continue;
    inputs.has_text |= fields[field].kind == Field::kTokens;
    if (numbers[field].has_gaps) flags.Add(GapFlag(field));
    if (options.raw && fields[field].kind == Field::kNumber) {
      v1::Feature direct = FeatureOf(field);
      direct.mutable_direct()->set_spread(1);
      inputs.features.Add(std::move(direct));
    } else if (numbers[field].two_valued) {
      flags.Append(scaled[field].features);
    } else {
      inputs.features.Append(numbers[field].features);
    }
    flags.Append(texts[field].features);
    if (const int categories = fields[field].categories; categories > options.max_one_hot) {
      inputs.code_sizes.push_back(
          AddCodes(field, categories, dataset.table[field], training, codes));
    } else {
      flags.Append(Indicators(field, categories));
    }
  }
  // A gap has no place in a monotone column's order, so its flag is free to use.
  for (const auto [field, sign] : MonotoneFields(dataset.schema)) {
    if (options.flags_monotone_gaps && scaled[field].has_gaps) flags.Add(GapFlag(field));
  }
  inputs.features.Append(options.more_numbers);
  inputs.numbers = inputs.features.width();
  inputs.flags = flags.width();
  inputs.features.Append(flags);
  inputs.features.Append(codes);
  return inputs;
}

absl::Status AddTensorInputs(const v1::Schema& schema, const NetInputOptions& options,
                             NetInputs& inputs) {
  const std::vector<Field> fields = LearnableFields(schema);
  for (size_t field = 0; field < fields.size(); ++field) {
    if (fields[field].kind != Field::kTensor || !IsWanted(fields[field], schema, options)) continue;
    const v1::Column& column = schema.columns(fields[field].column);
    v1::Feature feature = FeatureOf(field);
    ASSIGN_OR_RETURN(*feature.mutable_tensor(),
                     MakeTensorFeature(column, options.processors, options.raw));
    inputs.tensors.push_back({column.name(), *OutputGrid(feature.tensor()), inputs.features.width(),
                              KeepsStepsApart(feature.tensor())});
    inputs.features.Add(std::move(feature));
  }
  return absl::OkStatus();
}

FeatureList FitRamps(FeatureStore& store) {
  constexpr std::array kLevels = {0.0, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98, 1.0};
  const Dataset& dataset = store.dataset();
  FeatureList ramps;
  for (const auto [field, sign] : MonotoneFields(dataset.schema)) {
    std::vector<double> sorted = SortedNumbers(dataset.table[field], store.rows());
    std::erase_if(sorted, [](double value) { return std::isinf(value); });
    const auto quantile = [&](double level) {
      return sorted[static_cast<size_t>(level * static_cast<double>(sorted.size() - 1))];
    };
    for (size_t i = 1; i < kLevels.size() && !sorted.empty(); ++i) {
      if (quantile(kLevels[i - 1]) == quantile(kLevels[i])) continue;
      v1::Feature feature = FeatureOf(field);
      // Each is 0 at the median, where a gap falls. Whole scores leave rounding no way to turn
      // back.
      const int start = kLevels[i] <= 0.5 ? -1 : 0;
      for (const int end : {0, 1}) {
        feature.mutable_ranked()->add_knots(quantile(kLevels[i - 1 + end]));
        feature.mutable_ranked()->add_scores(static_cast<float>(sign * (start + end)));
      }
      ramps.Add(std::move(feature));
    }
  }
  return ramps;
}

NetInputs OutlineNetInputs(const v1::Schema& schema, const v1::Head& head,
                           const NetInputOptions& options) {
  NetInputs inputs;
  for (const Field& field : LearnableFields(schema)) {
    if (!IsWanted(field, schema, options)) continue;
    if (field.kind == Field::kNumber) {
      inputs.flags += schema.columns(field.column).has_gaps() ? 2 : 1;
    } else if (field.kind == Field::kTokens) {
      inputs.flags += TextFeatureCount(head);
      inputs.has_text = true;
    } else if (field.categories > options.max_one_hot) {
      inputs.code_sizes.push_back(std::min(field.categories + 1, kMostCodes));
    } else {
      inputs.flags += field.categories;
    }
  }
  return inputs;
}

}  // namespace accrete
