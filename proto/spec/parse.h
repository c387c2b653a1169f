#ifndef ACCRETE_PROTO_SPEC_PARSE_H_
#define ACCRETE_PROTO_SPEC_PARSE_H_

#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/spec.pb.h"

namespace accrete {

// Reads a spec from YAML or JSON. A choice without options may be its bare name, as in
// `generator: simple_dnn`, a list of one may be that one item, and a list of named things may be a
// map from name to options. InvalidArgument, with the line: bad syntax, an unknown or repeated key,
// a value of the wrong type.
absl::StatusOr<v1::JobSpec> ParseSpec(const std::string& text);

}  // namespace accrete

#endif  // ACCRETE_PROTO_SPEC_PARSE_H_
