#ifndef ACCRETE_PROTO_SPEC_OPTIONS_H_
#define ACCRETE_PROTO_SPEC_OPTIONS_H_

// Reads what spec.proto declares about each option, so that no code repeats it.

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace accrete {

// Checks every number in `message`, at any depth, against its declared range.
absl::Status CheckRanges(const google::protobuf::Message& message);

// Writes out the declared defaults of `message` and of the messages that it holds, so that a
// stored copy keeps its meaning when a default changes.
void FillDefaults(google::protobuf::Message& message);

// How specs and flags spell an enum's values: in lower case.
std::vector<std::string> Spellings(const google::protobuf::EnumDescriptor& type);

// The name of the field that is set in the message's first oneof, or "".
std::string ChosenKind(const google::protobuf::Message& message);

}  // namespace accrete

#endif  // ACCRETE_PROTO_SPEC_OPTIONS_H_
