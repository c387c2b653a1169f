#ifndef ACCRETE_ENSEMBLE_GENERATORS_CNN_DESIGN_H_
#define ACCRETE_ENSEMBLE_GENERATORS_CNN_DESIGN_H_

#include <vector>

#include "accrete/v1/spec.pb.h"
#include "subnetworks/training/estimates.h"

namespace accrete {

// The choices in a generated net that do not depend on its size.
struct CnnDesign {
  // As far as a builder shows them.
  static CnnDesign Of(const v1::Builder& builder, const TableShape& shape);

  bool operator==(const CnnDesign&) const = default;

  bool is_flat = false;  // It has no convolutions.
  bool pools = false;    // It sums up its last stage, and so does not care where a thing is.
  bool standardizes_cells = false;
  bool flips = false;
  bool has_wide_windows = false;
};

// Those that open a search.
std::vector<CnnDesign> FirstDesigns(const v1::JobSpec& spec, const TableShape& shape);
// Those that differ from it in one choice that matters to the job, the likeliest to help first.
std::vector<CnnDesign> DesignsNear(const CnnDesign& design, const v1::JobSpec& spec,
                                   const TableShape& shape);

// Each is about twice as dear as the one before.
inline constexpr int kCnnSizes = 8;

// A resolved builder without a name.
v1::Builder MakeCnn(const CnnDesign& design, int size, int epochs, const v1::JobSpec& spec,
                    const TableShape& shape);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_CNN_DESIGN_H_
