#ifndef ACCRETE_SERVER_COORDINATOR_METRICS_H_
#define ACCRETE_SERVER_COORDINATOR_METRICS_H_

#include <memory>
#include <string>

#include "server/coordinator/ledger.h"

namespace accrete {

// What a coordinator tells Prometheus. docs/operations.md lists it. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void NoteWaiting(size_t workers);
  void NoteLease();
  enum class Retry { kExpired, kHandedBack, kCrashed, kStraggled, kServerLost };
  void NoteRetry(Retry cause);
  void NoteTask(const v1::Task& task, bool failed, double seconds);

  // In the text format. It takes the ledger's lock.
  std::string Render(Ledger& ledger);

 private:
  struct Series;
  std::unique_ptr<Series> series_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_METRICS_H_
