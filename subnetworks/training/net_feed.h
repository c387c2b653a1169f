#ifndef ACCRETE_SUBNETWORKS_TRAINING_NET_FEED_H_
#define ACCRETE_SUBNETWORKS_TRAINING_NET_FEED_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "subnetworks/backends/kernels.h"
#include "table/encode/feature_list.h"

namespace accrete {

// The features of some rows, for a plan. Most are made once. A tensor stays as the table has it
// until a batch needs it, as floats would take four times the room of its pixels.
class NetFeed {
 public:
  // The table outlives it.
  NetFeed(const FeatureList& features, const Table& table, Rows rows);

  size_t rows() const { return rows_.size(); }

  // A Feed of the rows by their places here. `noise` turns random processors on.
  auto With(std::optional<uint64_t> noise = {}) {
    return [this, noise](Rows places, int first, kernels::Block block) {
      Fill(places, first, noise, block);
    };
  }

 private:
  void Fill(Rows places, int first, std::optional<uint64_t> noise, kernels::Block block);

  const Table& table_;
  std::vector<Row> rows_;
  Matrix<float> plain_;
  std::map<int, Encoder> tensors_;  // By the place of their first value.
  std::vector<Row> batch_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_NET_FEED_H_
