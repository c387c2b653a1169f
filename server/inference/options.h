#ifndef ACCRETE_SERVER_INFERENCE_OPTIONS_H_
#define ACCRETE_SERVER_INFERENCE_OPTIONS_H_

#include <cstddef>
#include <string>
#include <vector>

namespace accrete {

// The flags of `accrete serve`. docs/serving.md explains them.
struct ServeOptions {
  std::vector<std::string> models;
  std::string listen = "127.0.0.1:8080";  // For HTTP. gRPC takes the next port.
  std::string token_file;
  bool insecure = false;
  size_t max_request_bytes = 8'000'000;
  size_t max_rows = 10'000;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_OPTIONS_H_
