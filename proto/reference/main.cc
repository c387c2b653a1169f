// Writes docs/spec.md to standard output, from the comments, defaults and ranges of spec.proto.
// Standard input is that file's descriptor set, with its imports and source information.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "accrete/v1/spec.pb.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/text_format.h"

namespace accrete {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;

constexpr const char* kIntroduction = R"(# Spec reference

<!-- scripts/spec-reference writes this page from proto/accrete/v1/spec.proto. Edit that file. -->

A spec is YAML or JSON, and flags override it. [`examples/`](../examples) has one for each feature,
and [Coming from AdaNet](adanet.md) maps AdaNet's names to these.

- Unknown and repeated keys are refused, and so is an option that would change nothing where it
  stands.
- A list of one may be that item, and a choice without options its bare name: `generator: simple_dnn`.
- An option marked † may stand in place of its whole table: `dense: 32` for `dense: {units: 32}`.
- Of the options marked ○ in a table, give one.
- Files are named from the folder in which the command runs.
)";

template <typename Declaration>
std::string CommentOn(const Declaration& declaration) {
  google::protobuf::SourceLocation location;
  declaration.GetSourceLocation(&location);
  const std::vector<std::string> words =
      absl::StrSplit(location.leading_comments, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  return absl::StrJoin(words, " ");
}

template <typename Type>
std::string Title(const Type& type) {
  return std::string(absl::StripPrefix(type.full_name(), "accrete.v1."));
}

template <typename Type>
std::string Link(const Type& type) {
  return absl::StrCat("[", type.name(), "](#",
                      absl::AsciiStrToLower(absl::StrReplaceAll(Title(type), {{".", ""}})), ")");
}

std::string Row(std::vector<std::string> cells) {
  for (std::string& cell : cells) absl::StrReplaceAll({{"|", "\\|"}}, &cell);
  return absl::StrCat("| ", absl::StrJoin(cells, " | "), " |\n");
}

std::string Number(double value) { return absl::StrFormat("%.10g", value); }

std::string DescribeDefault(const FieldDescriptor& field) {
  if (!field.has_default_value()) return "";
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(
      *google::protobuf::MessageFactory::generated_factory()->GetPrototype(field.containing_type()),
      &field, -1, &text);
  return absl::StrCat("`", absl::AsciiStrToLower(text), "`");
}

std::string DescribeValues(const FieldDescriptor& field) {
  if (field.message_type() != nullptr) return Link(*field.message_type());
  if (field.enum_type() != nullptr) return Link(*field.enum_type());
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) return "true or false";
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) return "text";
  const char* kind = field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE ? "" : "whole, ";
  if (!field.options().HasExtension(v1::range)) return absl::StrCat(kind, "from 0");
  const v1::Range& range = field.options().GetExtension(v1::range);
  return absl::StrCat(kind, Number(range.min()), " to ", Number(range.max()));
}

// Has a table for each message and enumeration, in the order in which they are first named.
class Page {
 public:
  // `sources` has the comments, which compiled descriptors lack.
  explicit Page(const google::protobuf::DescriptorPool& sources) : sources_(sources) {}

  std::string Write() && {
    AddMessage(*v1::JobSpec::descriptor());
    return std::move(text_);
  }

 private:
  bool Begin(const std::string& title, const std::string& comment) {
    if (std::ranges::count(titles_, title) > 0) return false;
    titles_.push_back(title);
    absl::StrAppend(&text_, "\n## ", title, "\n", comment.empty() ? "" : "\n" + comment + "\n");
    return true;
  }

  void AddMessage(const Descriptor& type) {
    const Descriptor& source = *sources_.FindMessageTypeByName(type.full_name());
    if (!Begin(Title(type), CommentOn(source)) || type.field_count() == 0) return;
    text_ += "\n| Option | Values | Default | Meaning |\n|---|---|---|---|\n";
    for (int i = 0; i < type.field_count(); ++i) {
      const FieldDescriptor& field = *type.field(i);
      text_ += Row(
          {absl::StrCat("`", field.name(), "`", field.options().GetExtension(v1::bare) ? " †" : "",
                        field.containing_oneof() != nullptr ? " ○" : ""),
           (field.is_repeated() ? "a list: " : "") + DescribeValues(field), DescribeDefault(field),
           CommentOn(*source.field(i))});
    }
    for (int i = 0; i < type.field_count(); ++i) {
      if (type.field(i)->enum_type() != nullptr) AddEnum(*source.field(i)->enum_type());
      if (type.field(i)->message_type() != nullptr) AddMessage(*type.field(i)->message_type());
    }
  }

  void AddEnum(const EnumDescriptor& source) {
    if (!Begin(Title(source), CommentOn(source))) return;
    text_ += "\n";
    for (int i = 0; i < source.value_count(); ++i) {
      const std::string comment = CommentOn(*source.value(i));
      absl::StrAppend(&text_, "- `", absl::AsciiStrToLower(source.value(i)->name()), "`",
                      comment.empty() ? "" : ": ", comment, "\n");
    }
  }

  const google::protobuf::DescriptorPool& sources_;
  std::vector<std::string> titles_;
  std::string text_ = kIntroduction;
};

}  // namespace
}  // namespace accrete

int main() {
  google::protobuf::FileDescriptorSet files;
  google::protobuf::DescriptorPool sources;
  if (!files.ParseFromFileDescriptor(STDIN_FILENO)) return 1;
  for (const google::protobuf::FileDescriptorProto& file : files.file()) sources.BuildFile(file);
  if (sources.FindMessageTypeByName("accrete.v1.JobSpec") == nullptr) return 1;
  return std::fputs(accrete::Page(sources).Write().c_str(), stdout) < 0 ? 1 : 0;
}
