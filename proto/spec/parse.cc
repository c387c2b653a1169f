#include "proto/spec/parse.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <set>
#include <sstream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/options.h"

namespace accrete {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

template <typename... Pieces>
absl::Status Refuse(const YAML::Node& node, const Pieces&... pieces) {
  return BadInput("line ", node.Mark().line + 1, ": ", pieces...);
}

template <typename T>
using Setter = void (Reflection::*)(Message*, const FieldDescriptor*, T) const;

template <typename T>
absl::Status StoreScalar(const YAML::Node& node, Message& message, const FieldDescriptor* field,
                         absl::string_view expected, Setter<T> set, Setter<T> add) {
  T value{};
  if (!node.IsScalar() || !YAML::convert<T>::decode(node, value)) {
    return Refuse(node, field->name(), " must be ", expected);
  }
  (message.GetReflection()->*(field->is_repeated() ? add : set))(&message, field, value);
  return absl::OkStatus();
}

absl::Status StoreEnum(const YAML::Node& node, Message& message, const FieldDescriptor* field) {
  const auto* value = field->enum_type()->FindValueByName(absl::AsciiStrToUpper(node.Scalar()));
  if (value == nullptr) {
    return Refuse(node, field->name(), " must be one of ",
                  absl::StrJoin(Spellings(*field->enum_type()), ", "));
  }
  const auto store = field->is_repeated() ? &Reflection::AddEnum : &Reflection::SetEnum;
  (message.GetReflection()->*store)(&message, field, value);
  return absl::OkStatus();
}

absl::StatusOr<const FieldDescriptor*> FindField(const YAML::Node& key, const Message& message) {
  const auto& type = *message.GetDescriptor();
  if (const FieldDescriptor* field = type.FindFieldByName(key.Scalar())) {
    const auto* choice = field->containing_oneof();
    if (choice != nullptr && message.GetReflection()->HasOneof(message, choice)) {
      return Refuse(key, field->name(), " and ", ChosenKind(message),
                    " exclude each other; keep one");
    }
    return field;
  }
  std::vector<std::string> names(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names[i] = type.field(i)->name();
  return Refuse(key, "unknown key ", Quote(key.Scalar()),
                names.empty() ? "; there are no options here" : "; the nearest are ",
                NearestNames(key.Scalar(), names));
}

absl::Status ReadMessage(const YAML::Node& node, Message& message);

absl::Status ReadValue(const YAML::Node& node, Message& message, const FieldDescriptor* field) {
  using R = Reflection;
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return StoreScalar(node, message, field, "a whole number", &R::SetInt32, &R::AddInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return StoreScalar(node, message, field, "a whole number from 0", &R::SetUInt64,
                         &R::AddUInt64);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return StoreScalar(node, message, field, "a number", &R::SetDouble, &R::AddDouble);
    case FieldDescriptor::CPPTYPE_BOOL:
      return StoreScalar(node, message, field, "true or false", &R::SetBool, &R::AddBool);
    case FieldDescriptor::CPPTYPE_STRING:
      return StoreScalar(node, message, field, "text", &R::SetString, &R::AddString);
    case FieldDescriptor::CPPTYPE_ENUM:
      return StoreEnum(node, message, field);
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return ReadMessage(node, field->is_repeated()
                                   ? *message.GetReflection()->AddMessage(&message, field)
                                   : *message.GetReflection()->MutableMessage(&message, field));
    default:
      return absl::InternalError(absl::StrCat(field->full_name(), " has a type that specs lack"));
  }
}

// Whether `node` lists named messages as a map from name to options.
bool IsMapByName(const YAML::Node& node, const FieldDescriptor* field) {
  return field->is_repeated() && field->message_type() != nullptr &&
         field->message_type()->FindFieldByName("name") != nullptr && node.IsMap() &&
         !(node["name"] && node["name"].IsScalar());
}

// In a list of things that need nothing but a name, that may stand alone.
absl::Status ReadItem(const YAML::Node& node, Message& message, const FieldDescriptor* field) {
  if (!node.IsScalar() || field->message_type() != v1::HeadSpec::descriptor())
    return ReadValue(node, message, field);
  return ReadValue(node, *message.GetReflection()->AddMessage(&message, field),
                   field->message_type()->FindFieldByName("name"));
}

absl::Status ReadField(const YAML::Node& node, Message& message, const FieldDescriptor* field) {
  if (IsMapByName(node, field)) {
    for (const auto& entry : node) {
      Message& item = *message.GetReflection()->AddMessage(&message, field);
      RETURN_IF_ERROR(ReadValue(entry.first, item, field->message_type()->FindFieldByName("name")));
      RETURN_IF_ERROR(ReadMessage(entry.second, item));
    }
  } else if (field->is_repeated() && node.IsSequence()) {
    for (const auto& item : node) RETURN_IF_ERROR(ReadItem(item, message, field));
  } else {
    return ReadValue(node, message, field);
  }
  return absl::OkStatus();
}

absl::Status ReadMessage(const YAML::Node& node, Message& message) {
  if (node.IsNull()) return absl::OkStatus();
  if (node.IsScalar() && message.GetDescriptor()->oneof_decl_count() > 0) {
    ASSIGN_OR_RETURN(const FieldDescriptor* field, FindField(node, message));
    if (field->containing_oneof() != nullptr) return ReadValue(YAML::Node(), message, field);
  }
  for (int i = 0; !node.IsMap() && i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (field->options().GetExtension(v1::bare)) return ReadField(node, message, field);
  }
  if (!node.IsMap()) return Refuse(node, "expected options here, written as `key: value`");

  std::set<std::string> seen;
  for (const auto& entry : node) {
    if (!seen.insert(entry.first.Scalar()).second) {
      return Refuse(entry.first, Quote(entry.first.Scalar()), " is given twice; keep one");
    }
    ASSIGN_OR_RETURN(const FieldDescriptor* field, FindField(entry.first, message));
    RETURN_IF_ERROR(ReadField(entry.second, message, field));
  }
  return absl::OkStatus();
}

class IgnoreEvents : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

// YAML::LoadAll never returns on some stray commas.
bool HasSecondDocument(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  IgnoreEvents events;
  return parser.HandleNextDocument(events) && parser.HandleNextDocument(events);
}

}  // namespace

absl::StatusOr<v1::JobSpec> ParseSpec(const std::string& text) {
  v1::JobSpec spec;
  try {
    RETURN_IF_ERROR(ReadMessage(YAML::Load(text), spec));
    if (HasSecondDocument(text))
      return BadInput("more follows the spec's options, after `---` or a stray comma; remove it");
  } catch (const YAML::Exception& error) {
    return BadInput("line ", error.mark.line + 1, ": this is not YAML or JSON (",
                    Printable(error.msg), ")");
  }
  return spec;
}

}  // namespace accrete
