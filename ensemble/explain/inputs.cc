#include "ensemble/explain/inputs.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace accrete {

namespace {

std::vector<Inputs::Use> ListUses(const std::set<int>& features,
                                  const std::vector<std::set<int>>& inputs_of) {
  std::map<int, std::vector<int>> read;
  for (const int feature : features) {
    for (const int input : inputs_of[feature]) read[input].push_back(feature);
  }
  std::vector<Inputs::Use> uses;
  uses.reserve(read.size());
  for (auto& [input, own] : read) uses.push_back({input, std::move(own)});
  return uses;
}

}  // namespace

Inputs::Inputs(const Model& model) {
  std::vector<int> of_column;
  for (const v1::Column& column : model.schema().columns()) {
    const bool is_predicted = !column.predicted_by().empty();
    const std::string& name = is_predicted ? column.predicted_by() : column.name();
    if (!is_predicted || all_.empty() || !all_.back().is_predicted || all_.back().name != name)
      all_.push_back({name, static_cast<int>(of_column.size()), is_predicted});
    of_column.push_back(static_cast<int>(all_.size()) - 1);
  }
  const std::vector<Field> fields = FieldsOf(model.schema());
  for (size_t field = 0; field < fields.size(); ++field)
    all_[of_column[fields[field].column]].fields.push_back(field);

  const Predictor& predictor = model.predictor();
  std::vector<std::set<int>> of_feature;
  std::vector<int> feature_at;  // By place.
  for (const SharedFeatures::Entry& entry : predictor.features().entries()) {
    const int feature = static_cast<int>(of_feature.size());
    std::set<int>& inputs = of_feature.emplace_back();
    for (const int field : SourceFields(entry.encoder.feature()))
      inputs.insert(of_column[fields[field].column]);
    for (const int input : inputs) all_[input].features.push_back(feature);
    feature_at.insert(feature_at.end(), entry.encoder.width(), feature);
    sources_.resize(feature_at.size(), inputs.size() == 1 ? *inputs.begin() : kSeveral);
  }

  for (size_t fold = 0; fold < model.weights().size(); ++fold) {
    std::set<int> features;
    for (const int place : predictor.PlacesOf(fold)) features.insert(feature_at[place]);
    uses_.push_back(ListUses(features, of_feature));
  }
}

SwappableRows::SwappableRows(const Model& model, Table table)
    : features_(model.predictor().features()),
      table_(std::move(table)),
      rows_(RowRange(0, table_.rows)),
      encoded_(model.predictor().Encode(table_, rows_)) {}

void SwappableRows::Swap(const Inputs::Input& input, const Table& from,
                         std::span<const int> features) {
  for (const size_t field : input.fields) table_.fields[field] = from.fields[field];
  for (const int feature : features) {
    const SharedFeatures::Entry& entry = features_.entries()[feature];
    entry.encoder.Encode(table_, rows_, encoded_.values[entry.first_place].data(),
                         encoded_.values.columns());
  }
}

}  // namespace accrete
