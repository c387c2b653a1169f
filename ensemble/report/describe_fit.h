#ifndef ACCRETE_ENSEMBLE_REPORT_DESCRIBE_FIT_H_
#define ACCRETE_ENSEMBLE_REPORT_DESCRIBE_FIT_H_

// How a fit read and split its table, in the words of the terminal and the report alike.

#include <map>
#include <string>

#include "accrete/v1/model.pb.h"

namespace accrete {

// "number in kg, increasing", or "image of 28 × 28 × 1".
std::string DescribeType(const v1::Column& column);
// "8 stratified folds".
std::string DescribeSplit(const v1::Split& split, const v1::Head& head);
// A line on whether the members were trained again with the held-out rows, if the split kept any
// out of all training.
std::string DescribeRefit(const v1::Manifest& manifest);

std::map<std::string, v1::SubnetworkReport> ReportsByName(const v1::Manifest& manifest);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REPORT_DESCRIBE_FIT_H_
