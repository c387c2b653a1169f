accrete_library(base
  SOURCES archive.cc blob.cc
          checksum.cc combiner.cc files.cc log.cc secret.cc text.cc unicode.cc
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::cleanup absl::time
         absl::flat_hash_map Threads::Threads
  PRIVATE ICU::uc OpenSSL::Crypto PkgConfig::isal nlohmann_json::nlohmann_json spdlog::spdlog)
