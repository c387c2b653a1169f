#ifndef ACCRETE_SERVER_INFERENCE_ENGINE_H_
#define ACCRETE_SERVER_INFERENCE_ENGINE_H_

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/inference/metrics.h"
#include "server/inference/options.h"
#include "server/inference/watched_model.h"

namespace accrete {

inline constexpr const char* kServerName = "accrete";
inline constexpr const char* kPlatform = "accrete_model";
inline constexpr const char* kBinaryExtension = "binary_tensor_data";

// What HTTP and gRPC share: the models, the threads that run them, the token and the metrics.
// Thread-safe.
class Engine {
 public:
  // Reads the models and, unless it is waived, the token. Follows the models' files from then on.
  static absl::StatusOr<std::unique_ptr<Engine>> Open(const ServeOptions& options, int threads);

  const ServeOptions& options() const { return options_; }
  InferenceMetrics& metrics() { return metrics_; }
  // In the order of the options.
  std::vector<std::shared_ptr<const ServedModel>> models() const;

  // Unauthenticated: a token is needed, and this is not it.
  absl::Status Admit(absl::string_view token);
  // NotFound: no such model is served now. An empty version is the current one.
  absl::StatusOr<std::shared_ptr<const ServedModel>> Find(const std::string& name,
                                                          const std::string& version) const;

  // Waits for `work` to run on one of a fixed set of threads, since a model keeps work memory for
  // each thread that has ever run it. Unavailable: it ran out of memory.
  absl::Status Run(const std::function<absl::Status()>& work);
  // For within that.
  absl::StatusOr<std::vector<OutputTensor>> Infer(const ServedModel& model,
                                                  std::vector<InputTensor> inputs,
                                                  const std::vector<std::string>& outputs);

 private:
  Engine(ServeOptions options, int threads);

  void Poll(WatchedModel& watched);

  const ServeOptions options_;
  std::optional<std::string> token_;
  InferenceMetrics metrics_;
  std::vector<std::unique_ptr<WatchedModel>> models_;
  std::map<std::string, const WatchedModel*> by_name_;
  tbb::global_control thread_limit_;
  tbb::task_arena arena_;
  std::jthread watcher_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_ENGINE_H_
