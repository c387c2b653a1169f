#ifndef ACCRETE_SERVER_INFERENCE_METRICS_H_
#define ACCRETE_SERVER_INFERENCE_METRICS_H_

#include <memory>
#include <string>

#include "absl/status/status.h"

namespace accrete {

// What `serve` tells Prometheus. Thread-safe. No label holds a client's words.
class InferenceMetrics {
 public:
  enum class Protocol { kHttp, kGrpc };

  InferenceMetrics();
  ~InferenceMetrics();

  void AddModel(const std::string& model);
  void NoteRequest(Protocol protocol, const absl::Status& outcome, double seconds);
  void NoteRows(const std::string& model, size_t rows);
  void NoteReload(const std::string& model, bool loaded);
  void NoteRefusedToken();

  std::string Render() const;

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_METRICS_H_
