#ifndef ACCRETE_ENSEMBLE_GENERATORS_CNN_H_
#define ACCRETE_ENSEMBLE_GENERATORS_CNN_H_

#include "ensemble/generators/generator.h"

namespace accrete {

// Whether the spec names this generator, or leaves the choice to a table that has images or
// sequences, or to a head without labels.
bool GrowsCnns(const v1::JobSpec& spec, const TableShape& shape);

// Tries a few designs on small nets, and then gives most of the time to large nets of the best.
// docs/convolutions.md describes it.
Proposal ProposeCnns(const v1::JobSpec& spec, const SearchHistory& history);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_CNN_H_
