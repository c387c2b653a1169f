#include "subnetworks/training/net_feed.h"

#include <algorithm>
#include <utility>

namespace accrete {

NetFeed::NetFeed(const FeatureList& features, const Table& table, Rows rows)
    : table_(table), rows_(rows.begin(), rows.end()) {
  auto [plain, tensors] = features.SetTensorsApart();
  plain_ = plain.Gather(table, rows);
  tensors_ = std::move(tensors);
}

void NetFeed::Fill(Rows places, int first, std::optional<uint64_t> noise, kernels::Block block) {
  int skipped = 0;
  for (const auto& [place, encoder] : tensors_) {
    if (place < first) skipped += encoder.width();
    if (place != first || encoder.width() != block.rows) continue;
    batch_.resize(places.size());
    std::ranges::transform(places, batch_.begin(), [&](Row one) { return rows_[one]; });
    return encoder.Encode(table_, batch_, block.data, block.stride, noise);
  }
  kernels::Gather(plain_.values().data() + first - skipped, plain_.columns(), places, block);
}

}  // namespace accrete
