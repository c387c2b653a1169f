#include "server/inference/token_file.h"

#include <openssl/crypto.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/secret.h"
#include "base/status.h"

namespace accrete {
namespace {

constexpr size_t kTokenBytes = 32;
constexpr size_t kShortestToken = 16;
constexpr size_t kLargestFile = 4096;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

absl::StatusOr<std::string> DefaultTokenFile() {
  std::string state = Variable("XDG_STATE_HOME");
  if (state.empty() && Variable("HOME").empty())
    return BadInput("there is no home folder to keep the token in; name a file with --token-file");
  if (state.empty()) state = Variable("HOME") + "/.local/state";
  std::error_code reported_below;
  std::filesystem::create_directories(state, reported_below);
  RETURN_IF_ERROR(At("the token needs a place, which --token-file can name",
                     MakePrivateFolder(state + "/accrete")));
  return state + "/accrete/serve.token";
}

absl::StatusOr<std::string> LoadToken(const std::string& path) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) {
    const absl::Status written =
        WriteFile(path, RandomHex(kTokenBytes) + "\n", {.mode = 0600, .replace = false});
    // Another server may have been first.
    if (!written.ok() && !absl::IsAlreadyExists(written)) return written;
  } else if (S_ISDIR(info.st_mode)) {
    return BadInput("--token-file: ", path, " is a folder; name a file in it");
  } else if ((info.st_mode & (S_IRWXO | S_IWGRP)) != 0) {
    // A group may read it, as Kubernetes arranges for a secret.
    return BadInput("the token file ", path, " is open to other users; run chmod 600 on it");
  }
  ASSIGN_OR_RETURN(const Blob file, ReadFile(path, kLargestFile));
  const absl::string_view token = absl::StripAsciiWhitespace(file.bytes());
  // The HTTP library would decode a percent sign in a header.
  const auto is_plain = [](char letter) { return absl::ascii_isgraph(letter) && letter != '%'; };
  if (token.size() < kShortestToken || !std::ranges::all_of(token, is_plain)) {
    return BadInput("the token file ", path, " must hold one word of at least ", kShortestToken,
                    " ASCII characters other than %; delete it to get a new token");
  }
  return std::string(token);
}

bool IsSameToken(absl::string_view given, absl::string_view token) {
  return given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

}  // namespace accrete
