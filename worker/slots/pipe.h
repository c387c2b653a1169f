#ifndef ACCRETE_WORKER_SLOTS_PIPE_H_
#define ACCRETE_WORKER_SLOTS_PIPE_H_

#include <utility>

#include "accrete/v1/slot.pb.h"
#include "worker/task_host.h"

namespace accrete {

// One end of the socket between a worker and a slot's process. Each message may bring a blob, which
// is copied unless it has a file. False, from any method but Await: the other end has gone.
class Pipe {
 public:
  explicit Pipe(Descriptor socket) : socket_(std::move(socket)) {}

  bool Send(const google::protobuf::MessageLite& message, const SharedBlob& blob = {}) const;
  bool Receive(google::protobuf::MessageLite& message, Blob& blob) const;
  // Whether Receive has something to find, the other end's going included.
  bool Await(double seconds) const;

 private:
  bool SendBytes(absl::string_view bytes) const;
  bool ReceiveBytes(std::string& bytes, size_t size) const;

  Descriptor socket_;
};

v1::SlotStatus ToMessage(const absl::Status& status);
absl::Status FromMessage(const v1::SlotStatus& message);

}  // namespace accrete

#endif  // ACCRETE_WORKER_SLOTS_PIPE_H_
