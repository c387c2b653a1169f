#include "table/encode/feature_store.h"

#include <tbb/collaborative_call_once.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "table/encode/number_features.h"
#include "table/encode/text_features.h"

namespace accrete {
namespace {

std::vector<double> Finite(std::vector<double> sorted) {
  std::erase_if(sorted, [](double value) { return std::isinf(value); });
  if (sorted.empty()) sorted = {0};
  return sorted;
}

bool IsTwoValued(const std::vector<double>& sorted) {
  return *std::ranges::upper_bound(sorted.begin(), sorted.end() - 1, sorted.front()) ==
         sorted.back();
}

}  // namespace

struct FeatureStore::Slot {
  tbb::collaborative_once_flag made;
  ByField fields;
};

FeatureStore::FeatureStore(const Dataset& dataset)
    : dataset_(dataset),
      rows_(dataset.split.kind() == v1::Split::VALIDATION_FILE ? dataset.folds.Training(0)
                                                               : RowRange(0, dataset.table.rows)) {}

FeatureStore::~FeatureStore() = default;

// A task that needs what another is making helps to make it.
template <typename Make>
const FeatureStore::ByField& FeatureStore::Once(const std::string& key, Field::Kind kind,
                                                Make make) {
  std::unique_lock lock(mutex_);
  Slot& slot = *slots_.try_emplace(key, std::make_unique<Slot>()).first->second;
  lock.unlock();
  tbb::collaborative_call_once(slot.made, [&] {
    const std::vector<Field> fields = InputFields(dataset_.schema);
    slot.fields.resize(fields.size());
    tbb::parallel_for(size_t{0}, fields.size(), [&](size_t field) {
      if (fields[field].kind == kind) slot.fields[field] = make(field);
    });
  });
  return slot.fields;
}

template <typename Fit>
const FeatureStore::ByField& FeatureStore::Numbers(const std::string& key, Fit fit) {
  return Once(key, Field::kNumber, [&](size_t field) {
    const std::span<const double> cells = dataset_.table[field];
    const std::vector<double> sorted = SortedNumbers(cells, rows_);
    v1::Feature feature = FeatureOf(field);
    fit(sorted, feature);
    Stored stored{
        .has_gaps = std::ranges::any_of(rows_, [&](Row row) { return std::isnan(cells[row]); }),
        .two_valued = IsTwoValued(Finite(sorted))};
    // Scaling a cell takes hardly longer than fetching it would, so its result is not kept. With
    // rare events, most rows are never asked for.
    const bool is_kept = !feature.has_scaled() && !dataset_.split.has_rare_events();
    stored.features.Add(feature, is_kept ? EncodeAll(feature, dataset_.table) : Matrix<float>());
    return stored;
  });
}

const FeatureStore::ByField& FeatureStore::Scaled() {
  return Numbers("scaled", [](const std::vector<double>& sorted, v1::Feature& feature) {
    *feature.mutable_scaled() = FitScale(Finite(sorted));
  });
}

const FeatureStore::ByField& FeatureStore::Ranked() {
  return Numbers("ranked", [](const std::vector<double>& sorted, v1::Feature& feature) {
    *feature.mutable_ranked() = FitRanks(Finite(sorted));
  });
}

const FeatureStore::ByField& FeatureStore::Binned(int bins) {
  return Numbers(absl::StrCat("binned ", bins),
                 [bins](const std::vector<double>& sorted, v1::Feature& feature) {
                   *feature.mutable_binned() = FitBins(sorted, bins);
                 });
}

const FeatureStore::ByField& FeatureStore::Texts(Rows training) {
  return Once(Hash({reinterpret_cast<const char*>(training.data()), training.size_bytes()}),
              Field::kTokens, [&](size_t field) {
                return Stored{FitTextFeatures({dataset_, training, /*seed=*/0}, field)};
              });
}

}  // namespace accrete
