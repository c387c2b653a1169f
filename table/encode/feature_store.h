#ifndef ACCRETE_TABLE_ENCODE_FEATURE_STORE_H_
#define ACCRETE_TABLE_ENCODE_FEATURE_STORE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "table/dataset.h"
#include "table/encode/feature_list.h"

namespace accrete {

// The features that are slow to make, made once for all the tasks of a job. Numbers are scaled and
// binned without labels, so every fold shares them. Thread-safe.
class FeatureStore {
 public:
  // Empty for a field that the call does not cover.
  struct Stored {
    FeatureList features;
    bool has_gaps = false;
    bool two_valued = false;
  };
  using ByField = std::vector<Stored>;

  // `dataset` outlives the store.
  explicit FeatureStore(const Dataset& dataset);
  ~FeatureStore();

  const Dataset& dataset() const { return dataset_; }
  // Those that features without labels are fitted on.
  Rows rows() const { return rows_; }

  // The results live as long as the store.
  const ByField& Scaled();
  const ByField& Ranked();
  const ByField& Binned(int bins);
  // Learns from the labels of `training` alone. See text_features.h.
  const ByField& Texts(Rows training);

 private:
  struct Slot;

  template <typename Make>
  const ByField& Once(const std::string& key, Field::Kind kind, Make make);
  template <typename Fit>
  const ByField& Numbers(const std::string& key, Fit fit);

  const Dataset& dataset_;
  std::vector<Row> rows_;  // All but those of a validation file.
  std::mutex mutex_;       // Guards the map, and not the slots.
  std::map<std::string, std::unique_ptr<Slot>> slots_;
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_FEATURE_STORE_H_
