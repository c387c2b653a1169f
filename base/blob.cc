#include "base/blob.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <new>

#include "absl/strings/escaping.h"

namespace accrete {
namespace {

EVP_MD_CTX* AsContext(void* context) { return static_cast<EVP_MD_CTX*>(context); }

}  // namespace

std::string Hash(absl::string_view bytes) {
  Hasher hasher;
  hasher.Add(bytes);
  return hasher.Finish();
}

bool IsHash(absl::string_view text) {
  return text.size() == size_t{2} * SHA256_DIGEST_LENGTH &&
         text.find_first_not_of("0123456789abcdef") == absl::string_view::npos;
}

Hasher::Hasher() : context_(EVP_MD_CTX_new(), [](void* own) { EVP_MD_CTX_free(AsContext(own)); }) {
  if (context_ == nullptr || EVP_DigestInit(AsContext(context_.get()), EVP_sha256()) != 1)
    throw std::bad_alloc();
}

void Hasher::Add(absl::string_view bytes) {
  EVP_DigestUpdate(AsContext(context_.get()), bytes.data(), bytes.size());
}

std::string Hasher::Finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal_ex(AsContext(context_.get()), reinterpret_cast<unsigned char*>(digest.data()),
                     nullptr);
  return absl::BytesToHexString(digest);
}

}  // namespace accrete
