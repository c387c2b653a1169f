#ifndef ACCRETE_ENSEMBLE_MIXING_BASE_RATE_H_
#define ACCRETE_ENSEMBLE_MIXING_BASE_RATE_H_

// Weights alone cannot move the mean probability without sharpening or dulling all of them. Where
// events are rare that leaves it some percent off their rate, so exact weights get a bias there.

#include <span>

#include "ensemble/mixing/mixture.h"

namespace accrete {

bool MatchesBaseRate(const v1::EnsemblerSpec& ensembler, const v1::Head& head);

// Sets the bias of each of the mixtures, from the rows that its weights were fitted on.
void MatchBaseRate(const v1::Head& head, const Outputs& outputs, std::span<const int> parts,
                   FittedMixture& fitted);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_BASE_RATE_H_
