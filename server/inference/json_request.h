#ifndef ACCRETE_SERVER_INFERENCE_JSON_REQUEST_H_
#define ACCRETE_SERVER_INFERENCE_JSON_REQUEST_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/inference/tensors.h"

namespace accrete {

// The body of an inference request over HTTP.
struct JsonRequest {
  struct Output {
    std::string name;
    std::optional<bool> is_binary;
  };

  // `binary` is what follows the JSON: the values of the inputs that have a `binary_data_size`.
  static absl::StatusOr<JsonRequest> Parse(absl::string_view json, absl::string_view binary);

  bool WantsBinary(size_t output) const {
    return outputs.empty() ? binary_outputs : outputs[output].is_binary.value_or(binary_outputs);
  }

  std::optional<std::string> id;
  std::vector<InputTensor> inputs;
  std::vector<Output> outputs;
  bool binary_outputs = false;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_JSON_REQUEST_H_
