#ifndef ACCRETE_ENSEMBLE_GENERATORS_PORTFOLIO_H_
#define ACCRETE_ENSEMBLE_GENERATORS_PORTFOLIO_H_

#include "ensemble/generators/generator.h"

namespace accrete {

// The default generator. Two fixed iterations try nets and boosted trees. After that the two
// families share the effort as they share the incumbent's weight, and each spends its part on its
// remaining recipes and then on variations of its members.
Proposal ProposePortfolio(const SearchHistory& history);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_PORTFOLIO_H_
