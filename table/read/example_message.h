#ifndef ACCRETE_TABLE_READ_EXAMPLE_MESSAGE_H_
#define ACCRETE_TABLE_READ_EXAMPLE_MESSAGE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace accrete {

// One feature of a tf.train.Example. At most one of its lists has values.
struct ExampleFeature {
  std::vector<std::string> strings;
  std::vector<float> floats;
  std::vector<int64_t> integers;
};

// By name. Nothing if the bytes are any other message.
std::optional<std::map<std::string, ExampleFeature>> ParseExample(absl::string_view bytes);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_EXAMPLE_MESSAGE_H_
