#ifndef ACCRETE_ENSEMBLE_REPORT_DESCRIBE_RECIPE_H_
#define ACCRETE_ENSEMBLE_REPORT_DESCRIBE_RECIPE_H_

#include <string>

#include "accrete/v1/spec.pb.h"

namespace accrete {

// "net 64-64, ranks, 40 epochs".
std::string DescribeRecipe(const v1::Builder& builder);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REPORT_DESCRIBE_RECIPE_H_
