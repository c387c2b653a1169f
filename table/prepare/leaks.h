#ifndef ACCRETE_TABLE_PREPARE_LEAKS_H_
#define ACCRETE_TABLE_PREPARE_LEAKS_H_

#include <string>
#include <vector>

#include "table/dataset.h"

namespace accrete {

// The columns that, each alone, very nearly determine the label. Such a column was often filled in
// after the outcome was known.
std::vector<std::string> FindGiveaways(const Dataset& dataset);

}  // namespace accrete

#endif  // ACCRETE_TABLE_PREPARE_LEAKS_H_
