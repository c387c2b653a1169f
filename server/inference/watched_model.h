#ifndef ACCRETE_SERVER_INFERENCE_WATCHED_MODEL_H_
#define ACCRETE_SERVER_INFERENCE_WATCHED_MODEL_H_

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/inference/served_model.h"

namespace accrete {

// The latest sound model that a path has held.
class WatchedModel {
 public:
  static absl::StatusOr<std::unique_ptr<WatchedModel>> Open(const std::string& path);

  // Thread-safe. A request keeps its version for as long as it needs it.
  std::shared_ptr<const ServedModel> current() const;

  // Reads the file once it has changed and then rested since the last call, which spares most
  // files that are half written. True if that gave a new version. An error comes once for each
  // state of the file, and leaves the version as it was. For one thread at a time.
  absl::StatusOr<bool> Poll();

 private:
  using Stamp = std::array<int64_t, 5>;

  explicit WatchedModel(std::string path) : path_(std::move(path)) {}

  Stamp Look() const;
  absl::StatusOr<bool> Load();

  const std::string path_;
  Stamp seen_{};
  Stamp tried_{};
  std::optional<double> try_again_at_;
  mutable std::mutex mutex_;  // Guards the model.
  std::shared_ptr<const ServedModel> model_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_WATCHED_MODEL_H_
