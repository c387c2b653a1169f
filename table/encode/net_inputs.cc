#include "table/encode/net_inputs.h"

#include <algorithm>
#include <cmath>

#include "table/encode/encoder.h"
#include "table/encode/text_features.h"
#include "table/fields.h"

namespace accrete {
namespace {

// Every step updates a whole embedding table, so its size is bounded.
constexpr int kMostCodes = 2000;

v1::Feature::Scaled RobustScale(const std::vector<double>& sorted) {
  v1::Feature::Scaled scaled;
  const size_t last = sorted.size() - 1;
  scaled.set_center(sorted[last / 2]);
  double spread = sorted[last - last / 4] - sorted[last / 4];
  // Where most values are equal, the typical distance of the others sets the scale.
  if (spread == 0) {
    std::vector<double> distances;
    for (const double value : sorted) {
      if (value != scaled.center()) distances.push_back(std::abs(value - scaled.center()));
    }
    std::ranges::sort(distances);
    if (!distances.empty()) spread = distances[distances.size() / 2];
  }
  scaled.set_spread(spread > 0 && std::isfinite(spread) ? spread : 1);
  return scaled;
}

void AddNumber(size_t field, std::span<const double> cells, Rows rows, v1::Encoder& numbers,
               v1::Encoder& flags) {
  std::vector<double> sorted = SortedNumbers(cells, rows);
  const bool has_gaps = std::ranges::any_of(rows, [&](Row row) { return std::isnan(cells[row]); });
  if (has_gaps) AddFeature(flags, field).mutable_gap_flag();
  std::erase_if(sorted, [](double value) { return std::isinf(value); });
  if (sorted.empty()) sorted = {0};
  const bool two_valued =
      *std::ranges::upper_bound(sorted.begin(), sorted.end() - 1, sorted.front()) == sorted.back();
  *AddFeature(two_valued ? flags : numbers, field).mutable_scaled() = RobustScale(sorted);
}

// Returns the size of the table. Categories seen once share code 0, which trains it for new ones.
int AddCodes(size_t field, int categories, std::span<const double> cells, Rows rows,
             v1::Encoder& codes) {
  std::vector<int> counts(categories);
  for (const Row row : rows) {
    if (!std::isnan(cells[row])) ++counts[static_cast<size_t>(cells[row])];
  }
  v1::Feature::Lookup& lookup = *AddFeature(codes, field).mutable_lookup();
  int size = 1;
  for (const int count : counts) {
    lookup.add_values(static_cast<float>(count > 1 && size < kMostCodes ? size++ : 0));
  }
  return size;
}

}  // namespace

NetInputs FitNetInputs(const Dataset& dataset, Rows rows, int max_one_hot, uint64_t seed) {
  const CrossFitting fitting(dataset, rows, seed);
  const std::vector<Field> fields = FieldsOf(dataset.schema);
  NetInputs inputs;
  v1::Encoder flags;
  v1::Encoder codes;
  std::vector<CrossFitted> texts;
  for (size_t field = 0; field < fields.size(); ++field) {
    const int categories = fields[field].categories;
    if (fields[field].kind == Field::kNumber) {
      AddNumber(field, dataset.table[field], rows, inputs.encoder, flags);
    } else if (fields[field].kind == Field::kTokens) {
      texts.push_back(AddTextFeatures(fitting, field, flags));
    } else if (categories > max_one_hot) {
      inputs.code_sizes.push_back(AddCodes(field, categories, dataset.table[field], rows, codes));
    } else {
      for (int code = 0; code < categories; ++code)
        AddFeature(flags, field).mutable_indicator()->set_category(code);
    }
  }
  inputs.numbers = EncodedWidth(inputs.encoder);
  inputs.flags = EncodedWidth(flags);
  inputs.encoder.MergeFrom(flags);
  inputs.encoder.MergeFrom(codes);
  for (CrossFitted& text : texts) text.first += inputs.numbers;
  inputs.training = EncodeTraining(inputs.encoder, fitting, texts);
  return inputs;
}

}  // namespace accrete
