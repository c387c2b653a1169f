#ifndef ACCRETE_ENSEMBLE_SEARCH_BOUNDS_H_
#define ACCRETE_ENSEMBLE_SEARCH_BOUNDS_H_

// How a job's bounds on size and latency are shared between the members and the manifest.

#include "accrete/v1/model.pb.h"
#include "subnetworks/training/estimates.h"

namespace accrete {

// What a member's entries in the manifest add to its size, at most.
uint64_t ManifestBytesOf(const v1::Builder& builder, const v1::Head& head);

// The most that the members may cost together. 0 is no bound. The portfolio always has one on its
// size, or it would keep every member that earned any weight at all.
v1::Cost MemberBounds(const v1::JobSpec& spec, const TableShape& shape);

bool IsWithin(const v1::Cost& cost, const v1::Cost& bounds);
void AddCost(const v1::Cost& cost, v1::Cost& total);

// While the file would be past its bound, gives up in turn: the reports but for those of its
// members and the last winner, the review's plots, and all that is in the review. `member_bytes`
// are those of all the folds.
void TrimManifest(v1::Manifest& manifest, uint64_t member_bytes);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_SEARCH_BOUNDS_H_
