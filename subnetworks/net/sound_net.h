#ifndef ACCRETE_SUBNETWORKS_NET_SOUND_NET_H_
#define ACCRETE_SUBNETWORKS_NET_SOUND_NET_H_

#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "subnetworks/fold_model.h"
#include "table/heads.h"

namespace accrete {

// A net whose graph, parameters and features are known to fit each other.
struct SoundNet {
  // InvalidArgument: they do not, the features do not fit the schema, or the model is no net.
  static absl::StatusOr<SoundNet> Of(const FoldModel& model, const v1::Schema& schema);

  // The places of those that it reads, ascending. The schema is the one that it fits.
  std::vector<int> ColumnsIn(const v1::Schema& schema) const;

  Net net;
  std::vector<v1::Feature> features;
  // Both by layer.
  std::vector<Slice> parameters;
  std::vector<int> widths;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_SOUND_NET_H_
