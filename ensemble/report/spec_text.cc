#include "ensemble/report/spec_text.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "google/protobuf/text_format.h"

namespace accrete {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The index of a field that is not repeated.
constexpr int kSingle = -1;

bool IsMessage(const FieldDescriptor* field) { return field->message_type() != nullptr; }

void WriteMessage(const Message& message, bool is_whole_spec, YAML::Emitter& out);

void WriteValue(const Message& message, const FieldDescriptor* field, int index,
                YAML::Emitter& out) {
  const auto& access = *message.GetReflection();
  const bool is_single = index == kSingle;
  if (IsMessage(field)) {
    WriteMessage(is_single ? access.GetMessage(message, field)
                           : access.GetRepeatedMessage(message, field, index),
                 /*is_whole_spec=*/false, out);
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    out << YAML::DoubleQuoted
        << (is_single ? access.GetString(message, field)
                      : access.GetRepeatedString(message, field, index));
  } else {
    // Protobuf spells numbers so that they read back the same, and enums in capitals.
    std::string text;
    google::protobuf::TextFormat::PrintFieldValueToString(message, field, index, &text);
    out << absl::AsciiStrToLower(text);
  }
}

void WriteField(const Message& message, const FieldDescriptor* field, YAML::Emitter& out) {
  out << YAML::Key << field->name() << YAML::Value;
  if (!field->is_repeated()) return WriteValue(message, field, kSingle, out);
  if (!IsMessage(field)) out << YAML::Flow;
  out << YAML::BeginSeq;
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i)
    WriteValue(message, field, i, out);
  out << YAML::EndSeq;
}

void WriteMessage(const Message& message, bool is_whole_spec, YAML::Emitter& out) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::ranges::sort(fields, {}, &FieldDescriptor::index);  // As docs/spec.md lists them.
  if (!is_whole_spec && std::ranges::none_of(fields, IsMessage)) out << YAML::Flow;
  out << YAML::BeginMap;
  for (const FieldDescriptor* field : fields) WriteField(message, field, out);
  out << YAML::EndMap;
}

}  // namespace

std::string WriteSpec(const v1::JobSpec& spec) {
  YAML::Emitter out;
  WriteMessage(spec, /*is_whole_spec=*/true, out);
  return std::string(out.c_str(), out.size()) + "\n";
}

}  // namespace accrete
