#include "worker/slots/pipe.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <new>

namespace accrete {
namespace {

// What comes first: the lengths of the message and of a copied blob, and the file of any other.
struct Envelope {
  Envelope(const Envelope&) = delete;
  Envelope() = default;

  std::array<uint64_t, 2> sizes{};
  iovec part{sizes.data(), sizeof(sizes)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &part,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

bool Pipe::Send(const google::protobuf::MessageLite& message, const SharedBlob& blob) const {
  const std::string bytes = message.SerializeAsString();
  const absl::string_view copied = blob.file == nullptr ? blob.blob.bytes() : "";
  Envelope envelope;
  envelope.sizes = {bytes.size(), copied.size()};
  if (blob.file == nullptr) {
    envelope.header.msg_controllen = 0;
  } else {
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    *rights = {
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    const int number = blob.file->number();
    std::memcpy(CMSG_DATA(rights), &number, sizeof(number));
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket_.number(), &envelope.header, MSG_NOSIGNAL)) ==
             sizeof(envelope.sizes) &&
         SendBytes(bytes) && SendBytes(copied);
}

bool Pipe::Receive(google::protobuf::MessageLite& message, Blob& blob) const {
  Envelope envelope;
  std::string bytes;
  std::string copied;
  if (TEMP_FAILURE_RETRY(recvmsg(socket_.number(), &envelope.header, MSG_WAITALL)) !=
          sizeof(envelope.sizes) ||
      !ReceiveBytes(bytes, envelope.sizes[0]) || !ReceiveBytes(copied, envelope.sizes[1])) {
    return false;
  }
  blob = Blob::Own(std::move(copied));
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof(number));
    const absl::StatusOr<Blob> mapped = MapFile(Descriptor(number), "a blob");
    if (!mapped.ok()) throw std::bad_alloc();
    blob = *mapped;
  }
  return message.ParseFromString(bytes);
}

bool Pipe::Await(double seconds) const {
  pollfd wanted{.fd = socket_.number(), .events = POLLIN};
  return poll(&wanted, 1, static_cast<int>(1000 * seconds)) > 0;
}

bool Pipe::SendBytes(absl::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

bool Pipe::ReceiveBytes(std::string& bytes, size_t size) const {
  bytes.resize(size);
  for (size_t have = 0; have < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.number(), &bytes[have], size - have));
    if (count <= 0) return false;
    have += count;
  }
  return true;
}

v1::SlotStatus ToMessage(const absl::Status& status) {
  v1::SlotStatus message;
  message.set_code(status.raw_code());
  message.set_message(std::string(status.message()));
  return message;
}

absl::Status FromMessage(const v1::SlotStatus& message) {
  return {static_cast<absl::StatusCode>(message.code()), message.message()};
}

}  // namespace accrete
