#ifndef ACCRETE_ENSEMBLE_REPORT_REPORT_H_
#define ACCRETE_ENSEMBLE_REPORT_REPORT_H_

#include <string>

#include "accrete/v1/model.pb.h"

namespace accrete {

// A model's report, as one HTML file that needs no other. docs/report.md describes it.
// `rows_name` names the labelled rows that the manifest's review is of, and is empty if those are
// the job's held-out ones. What the manifest lacks, or has in odd lengths, is left out.
std::string RenderReport(const v1::Manifest& manifest, const std::string& model_name,
                         const std::string& rows_name);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REPORT_REPORT_H_
