#include "table/read/example_message.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>

#include <bit>
#include <functional>
#include <utility>

#include "base/unicode.h"

// The messages, by their field numbers:
//
//   Example   1: Features
//   Features  1: a map, whose entries have 1: a name, 2: a Feature
//   Feature   1: a list of bytes, 2: one of floats, 3: one of 64-bit integers
//   a list    1: its values, packed or one by one

namespace accrete {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::io::CodedInputStream;

// False if the message is malformed, or `visit` is false for one of its fields.
bool VisitFields(absl::string_view message, const std::function<bool(const UnknownField&)>& visit) {
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromArray(message.data(), static_cast<int>(message.size()))) return false;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (!visit(fields.field(i))) return false;
  }
  return true;
}

bool HasBytes(const UnknownField& field, int number) {
  return field.number() == number && field.type() == UnknownField::TYPE_LENGTH_DELIMITED;
}

template <typename Number, typename Bits>
bool Unpack(const std::string& packed, bool (CodedInputStream::*read)(Bits*),
            std::vector<Number>& numbers) {
  CodedInputStream stream(reinterpret_cast<const uint8_t*>(packed.data()),
                          static_cast<int>(packed.size()));
  for (Bits bits = 0; std::cmp_less(stream.CurrentPosition(), packed.size());) {
    if (!(stream.*read)(&bits)) return false;
    numbers.push_back(std::bit_cast<Number>(bits));
  }
  return true;
}

bool AddString(const UnknownField& value, ExampleFeature& feature) {
  if (HasBytes(value, 1)) feature.strings.push_back(value.length_delimited());
  return HasBytes(value, 1);
}

bool AddFloats(const UnknownField& value, ExampleFeature& feature) {
  if (HasBytes(value, 1))
    return Unpack(value.length_delimited(), &CodedInputStream::ReadLittleEndian32, feature.floats);
  if (value.number() != 1 || value.type() != UnknownField::TYPE_FIXED32) return false;
  feature.floats.push_back(std::bit_cast<float>(value.fixed32()));
  return true;
}

bool AddIntegers(const UnknownField& value, ExampleFeature& feature) {
  if (HasBytes(value, 1))
    return Unpack(value.length_delimited(), &CodedInputStream::ReadVarint64, feature.integers);
  if (value.number() != 1 || value.type() != UnknownField::TYPE_VARINT) return false;
  feature.integers.push_back(std::bit_cast<int64_t>(value.varint()));
  return true;
}

bool ParseFeature(absl::string_view message, ExampleFeature& feature) {
  int kind = 0;
  return VisitFields(message, [&](const UnknownField& list) {
    if (kind == 0) kind = list.number();
    if (kind > 3 || !HasBytes(list, kind)) return false;
    const auto add = kind == 1 ? AddString : kind == 2 ? AddFloats : AddIntegers;
    return VisitFields(list.length_delimited(),
                       [&](const UnknownField& value) { return add(value, feature); });
  });
}

bool AddEntry(absl::string_view message, std::map<std::string, ExampleFeature>& features) {
  std::string name;
  ExampleFeature feature;
  const bool is_sound = VisitFields(message, [&](const UnknownField& field) {
    if (HasBytes(field, 2)) return ParseFeature(field.length_delimited(), feature);
    if (HasBytes(field, 1)) name = field.length_delimited();
    return HasBytes(field, 1) && IsUtf8(name);
  });
  features[name] = std::move(feature);
  return is_sound;
}

}  // namespace

std::optional<std::map<std::string, ExampleFeature>> ParseExample(absl::string_view bytes) {
  std::map<std::string, ExampleFeature> features;
  const auto add_entry = [&](const UnknownField& entry) {
    return HasBytes(entry, 1) && AddEntry(entry.length_delimited(), features);
  };
  const auto add_map = [&](const UnknownField& map) {
    return HasBytes(map, 1) && VisitFields(map.length_delimited(), add_entry);
  };
  if (!VisitFields(bytes, add_map)) return std::nullopt;
  return features;
}

}  // namespace accrete
