#include "base/secret.h"

#include <openssl/rand.h>

#include <cstdlib>

#include "absl/strings/escaping.h"

namespace accrete {

std::string RandomHex(size_t bytes) {
  std::string random(bytes, '\0');
  // Without entropy no token would be safe to hand out.
  if (RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), static_cast<int>(bytes)) != 1) {
    std::abort();
  }
  return absl::BytesToHexString(random);
}

}  // namespace accrete
