// The entry point for libFuzzer. scripts/fuzz names the target in FUZZ_TARGET.

#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const name = std::getenv("FUZZ_TARGET");
  static const auto target = std::map<std::string, bool (*)(absl::string_view)>{
      {"table", accrete::FuzzTable},
      {"tensors", accrete::FuzzTensors},
      {"spec", accrete::FuzzSpec},
      {"model",
       accrete::FuzzModel}}.at(name == nullptr ? "table" : name);
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
