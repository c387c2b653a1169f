#ifndef ACCRETE_PACKAGING_MANUAL_FORMATS_H_
#define ACCRETE_PACKAGING_MANUAL_FORMATS_H_

#include <string>

#include "packaging/manual/outline.h"

namespace accrete::manual {

std::string ManPage(const Outline& program);
std::string BashCompletion(const Outline& program);
std::string ZshCompletion(const Outline& program);
std::string FishCompletion(const Outline& program);

}  // namespace accrete::manual

#endif  // ACCRETE_PACKAGING_MANUAL_FORMATS_H_
