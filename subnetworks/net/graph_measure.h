#ifndef ACCRETE_SUBNETWORKS_NET_GRAPH_MEASURE_H_
#define ACCRETE_SUBNETWORKS_NET_GRAPH_MEASURE_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"

namespace accrete {

// For one example.
struct NetSize {
  double parameters = 0;
  double multiplications = 0;
  double values = 0;
};

// Follows a graph layer by layer, without the memory that a plan would take.
class GraphMeasure {
 public:
  // InvalidArgument, naming the layer: the graph is malformed.
  static absl::StatusOr<GraphMeasure> Of(const v1::Graph& graph);

  // InvalidArgument: the layer is malformed, or does not suit those that it reads.
  absl::Status Add(const v1::Layer& layer);

  bool Has(const std::string& layer) const { return grids_.contains(layer); }
  // Of its output. Empty for a layer that has not been added.
  v1::Grid GridAfter(const std::string& layer) const;
  // Of all the layers so far.
  const NetSize& size() const { return size_; }

 private:
  std::map<std::string, v1::Grid> grids_;
  NetSize size_;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_NET_GRAPH_MEASURE_H_
