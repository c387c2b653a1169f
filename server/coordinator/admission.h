#ifndef ACCRETE_SERVER_COORDINATOR_ADMISSION_H_
#define ACCRETE_SERVER_COORDINATOR_ADMISSION_H_

#include "absl/status/status.h"
#include "accrete/v1/spec.pb.h"
#include "accrete/v1/table.pb.h"

// What a coordinator takes on.

namespace accrete {

// ResourceExhausted: a spec, or an answer from user code, is too large.
absl::Status CheckSize(const google::protobuf::Message& message);

// Whether a resolved spec suits the data set, and stays within the limits on tasks.
absl::Status CheckAdmissible(const v1::JobSpec& spec, const v1::DatasetHeader& header);

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_ADMISSION_H_
