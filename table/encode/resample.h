#ifndef ACCRETE_TABLE_ENCODE_RESAMPLE_H_
#define ACCRETE_TABLE_ENCODE_RESAMPLE_H_

#include "accrete/v1/table.pb.h"

namespace accrete {

// Stretches or shrinks values to another height and width, with the same channels. Each is a mean
// of its neighbours under a triangle, which widens as they shrink so that none is passed over.
void Resample(const float* from, const v1::Grid& from_grid, float* to, const v1::Grid& to_grid);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_RESAMPLE_H_
