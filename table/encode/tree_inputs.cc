#include "table/encode/tree_inputs.h"

#include <algorithm>
#include <vector>

#include "table/encode/category_features.h"
#include "table/encode/text_features.h"

namespace accrete {
namespace {

constexpr int kMostEncodedClasses = 8;

int IndicatorCount(int categories, int max_one_hot) {
  return categories <= 2 ? categories : std::min(categories, max_one_hot);
}

int EncodingCount(int categories, const v1::Head& head) {
  return categories <= 2 ? 0 : QuantityCount(head, kMostEncodedClasses);
}

}  // namespace

FeatureList FitTreeInputs(FeatureStore& store, Rows training, const TreeInputOptions& options) {
  const Dataset& dataset = store.dataset();
  const FeatureStore::ByField& numbers = store.Binned(options.bins);
  const FeatureStore::ByField& texts = store.Texts(training);
  const CrossFitting fitting(dataset, training, options.seed);
  const Matrix<float> quantities = fitting.Quantities(kMostEncodedClasses);
  const std::vector<Field> fields = LearnableFields(dataset.schema);
  FeatureList features;
  for (const MonotoneField& monotone : MonotoneFields(dataset.schema)) {
    if (options.with_monotone) features.Append(numbers[monotone.field].features);
  }
  for (size_t field = 0; field < fields.size(); ++field) {
    if (fields[field].kind == Field::kHidden) continue;
    const int categories = fields[field].categories;
    features.Append(numbers[field].features);
    features.Append(texts[field].features);
    features.Append(Indicators(field, IndicatorCount(categories, options.max_one_hot)));
    if (EncodingCount(categories, dataset.head) > 0)
      features.Append(FitCategoryMeans(fitting, quantities, field, categories));
  }
  return features;
}

int TreeFeatureCount(const Field& field, const v1::Head& head, int max_one_hot) {
  if (field.kind == Field::kNumber) return 1;
  if (field.kind == Field::kTokens) return TextFeatureCount(head);
  return IndicatorCount(field.categories, max_one_hot) + EncodingCount(field.categories, head);
}

}  // namespace accrete
