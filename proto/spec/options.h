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

// Undoes that, and more: clears every option that is at its default. What is left is the same in a
// release that has further options.
void ClearDefaults(google::protobuf::Message& message);

// For options that would change nothing where they stand. InvalidArgument, with its name and the
// reason: one of them is set, and not to its default.
absl::Status RefuseOptions(const google::protobuf::Message& message,
                           std::initializer_list<const char*> names, absl::string_view reason);

// How specs and flags spell an enum's values: in lower case.
std::vector<std::string> Spellings(const google::protobuf::EnumDescriptor& type);

// The name of the field that is set in the message's first oneof, or "".
std::string ChosenKind(const google::protobuf::Message& message);

}  // namespace accrete

#endif  // ACCRETE_PROTO_SPEC_OPTIONS_H_
