#include "proto/spec/options.h"

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "accrete/v1/spec.pb.h"
#include "base/status.h"
#include "google/protobuf/text_format.h"

namespace accrete {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::vector<const FieldDescriptor*> FieldsPresent(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

int ValueCount(const Message& message, const FieldDescriptor* field) {
  return field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1;
}

double NumberAt(const Message& message, const FieldDescriptor* field, int index) {
  const auto& access = *message.GetReflection();
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
    return field->is_repeated() ? access.GetRepeatedInt32(message, field, index)
                                : access.GetInt32(message, field);
  }
  return field->is_repeated() ? access.GetRepeatedDouble(message, field, index)
                              : access.GetDouble(message, field);
}

absl::Status CheckRangesAt(const Message& message, const std::string& prefix) {
  const auto& access = *message.GetReflection();
  for (const FieldDescriptor* field : FieldsPresent(message)) {
    for (int i = 0; i < ValueCount(message, field); ++i) {
      std::string path = prefix + field->name();
      if (field->is_repeated()) absl::StrAppend(&path, "[", i, "]");
      if (field->message_type() != nullptr) {
        RETURN_IF_ERROR(CheckRangesAt(field->is_repeated()
                                          ? access.GetRepeatedMessage(message, field, i)
                                          : access.GetMessage(message, field),
                                      path + "."));
      } else if (field->options().HasExtension(v1::range)) {
        const v1::Range& range = field->options().GetExtension(v1::range);
        const double value = NumberAt(message, field, i);
        if (!(value >= range.min() && value <= range.max())) {
          return BadInput(absl::StrFormat("%s is %.10g, but must be from %.10g to %.10g", path,
                                          value, range.min(), range.max()));
        }
      }
    }
  }
  return absl::OkStatus();
}

// Reading gives the default where there is no value, and writing it back makes it one.
void Materialize(Message& message, const FieldDescriptor* field) {
  const auto& access = *message.GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return access.SetInt32(&message, field, access.GetInt32(message, field));
    case FieldDescriptor::CPPTYPE_UINT64:
      return access.SetUInt64(&message, field, access.GetUInt64(message, field));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return access.SetDouble(&message, field, access.GetDouble(message, field));
    case FieldDescriptor::CPPTYPE_BOOL:
      return access.SetBool(&message, field, access.GetBool(message, field));
    case FieldDescriptor::CPPTYPE_ENUM:
      return access.SetEnum(&message, field, access.GetEnum(message, field));
    default:
      return;
  }
}

bool IsAtDefault(const Message& message, const FieldDescriptor* field) {
  if (field->is_repeated()) return ValueCount(message, field) == 0;
  if (!message.GetReflection()->HasField(message, field)) return true;
  if (!field->has_default_value()) return false;
  std::string given;
  std::string usual;
  google::protobuf::TextFormat::PrintFieldValueToString(message, field, -1, &given);
  google::protobuf::TextFormat::PrintFieldValueToString(*std::unique_ptr<Message>(message.New()),
                                                        field, -1, &usual);
  return given == usual;
}

void VisitParts(Message& message, void (*visit)(Message&)) {
  const auto& access = *message.GetReflection();
  for (const FieldDescriptor* field : FieldsPresent(message)) {
    if (field->message_type() == nullptr) continue;
    for (int i = 0; i < ValueCount(message, field); ++i) {
      visit(field->is_repeated() ? *access.MutableRepeatedMessage(&message, field, i)
                                 : *access.MutableMessage(&message, field));
    }
  }
}

}  // namespace

absl::Status CheckRanges(const Message& message) { return CheckRangesAt(message, ""); }

void FillDefaults(Message& message) {
  const auto& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->has_default_value()) Materialize(message, type.field(i));
  }
  VisitParts(message, FillDefaults);
}

void ClearDefaults(Message& message) {
  for (const FieldDescriptor* field : FieldsPresent(message)) {
    if (IsAtDefault(message, field)) message.GetReflection()->ClearField(&message, field);
  }
  VisitParts(message, ClearDefaults);
}

absl::Status RefuseOptions(const Message& message, std::initializer_list<const char*> names,
                           absl::string_view reason) {
  for (const char* name : names) {
    if (!IsAtDefault(message, message.GetDescriptor()->FindFieldByName(name)))
      return BadInput("`", name, "` would change nothing, as ", reason, "; leave it out");
  }
  return absl::OkStatus();
}

std::vector<std::string> Spellings(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> spellings(type.value_count());
  for (int i = 0; i < type.value_count(); ++i) {
    spellings[i] = absl::AsciiStrToLower(type.value(i)->name());
  }
  return spellings;
}

std::string ChosenKind(const Message& message) {
  const FieldDescriptor* field = message.GetReflection()->GetOneofFieldDescriptor(
      message, message.GetDescriptor()->oneof_decl(0));
  return field == nullptr ? "" : field->name();
}

}  // namespace accrete
