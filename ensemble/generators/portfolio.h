#ifndef ACCRETE_ENSEMBLE_GENERATORS_PORTFOLIO_H_
#define ACCRETE_ENSEMBLE_GENERATORS_PORTFOLIO_H_

#include "ensemble/generators/generator.h"

namespace accrete {

// The default generator. Two iterations try one or two recipes of each family. After that the
// families share the effort as they share the incumbent's weight, and each spends its part on its
// remaining recipes and then on variations of its members. Every builder is cut to fit the time
// and the model's bounds, and races the best of its family.
Proposal ProposePortfolio(const v1::JobSpec& spec, const SearchHistory& history);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_PORTFOLIO_H_
