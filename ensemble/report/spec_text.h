#ifndef ACCRETE_ENSEMBLE_REPORT_SPEC_TEXT_H_
#define ACCRETE_ENSEMBLE_REPORT_SPEC_TEXT_H_

#include <string>

#include "accrete/v1/spec.pb.h"

namespace accrete {

// YAML that ParseSpec reads back as the same spec.
std::string WriteSpec(const v1::JobSpec& spec);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REPORT_SPEC_TEXT_H_
