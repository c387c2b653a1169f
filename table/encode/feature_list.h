#ifndef ACCRETE_TABLE_ENCODE_FEATURE_LIST_H_
#define ACCRETE_TABLE_ENCODE_FEATURE_LIST_H_

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "base/matrix.h"
#include "table/encode/encoder.h"

namespace accrete {

// The features of one subnetwork in training. Copies share them.
class FeatureList {
 public:
  // Its values are computed when they are asked for.
  void Add(v1::Feature feature);
  // `values` has a row for each value of the feature, and a column for each row of the table.
  // An empty one leaves them to be computed.
  void Add(v1::Feature feature, Matrix<float> values);
  void Append(const FeatureList& other);

  // How many values the features give for a row.
  int width() const { return width_; }
  // For each of those, the field that its feature is of.
  std::vector<int> Fields() const;

  // A row of values for each of `rows`.
  Matrix<float> Gather(const Table& table, Rows rows) const;

  // Those that are no tensors; and each of the others, by the place of its first value.
  std::pair<FeatureList, std::map<int, Encoder>> SetTensorsApart() const;

  // Only the features that give the values at `places`, which are renumbered to match.
  FeatureList Select(std::span<int> places) const;

  // Each feature as a model stores it.
  std::vector<Blob> Serialize() const;

 private:
  struct Entry {
    Encoder encoder;
    Matrix<float> values;
  };

  void Add(std::shared_ptr<const Entry> entry);

  std::vector<std::shared_ptr<const Entry>> entries_;
  int width_ = 0;
};

// The values of one feature for every row of the table, in the form that Add takes.
Matrix<float> EncodeAll(const v1::Feature& feature, const Table& table);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_FEATURE_LIST_H_
