#include "server/http/http_connection.h"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "base/clock.h"

namespace accrete {
namespace {

constexpr double kSendSeconds = 30;
constexpr double kLingerSeconds = 2;
constexpr size_t kLongestRange = 200;

// With neither, the connection has ended.
struct Attempt {
  size_t moved = 0;
  int16_t awaits = 0;
};

Attempt TryPlain(int socket, bool sends, char* bytes, size_t size) {
  const ssize_t moved =
      sends ? send(socket, bytes, size, MSG_NOSIGNAL) : recv(socket, bytes, size, 0);
  if (moved >= 0) return {.moved = static_cast<size_t>(moved)};
  if (errno != EAGAIN && errno != EINTR) return {};
  return sends ? Attempt{.awaits = POLLOUT} : Attempt{.awaits = POLLIN};
}

// The first read does the handshake.
Attempt TryTls(SSL* tls, bool sends, char* bytes, size_t size) {
  size_t moved = 0;
  ERR_clear_error();
  const int done =
      sends ? SSL_write_ex(tls, bytes, size, &moved) : SSL_read_ex(tls, bytes, size, &moved);
  if (done == 1) return {.moved = moved};
  const int error = SSL_get_error(tls, done);
  if (error == SSL_ERROR_WANT_READ) return {.awaits = POLLIN};
  return error == SSL_ERROR_WANT_WRITE ? Attempt{.awaits = POLLOUT} : Attempt{};
}

}  // namespace

HttpConnection::HttpConnection(Descriptor socket, SSL_CTX* tls)
    : socket_(std::move(socket)), tls_(tls == nullptr ? nullptr : SSL_new(tls), SSL_free) {
  const int yes = 1;
  setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
  if (tls == nullptr) return;
  is_open_ = tls_ != nullptr && SSL_set_fd(tls_.get(), socket_.number()) == 1;
  if (is_open_) SSL_set_accept_state(tls_.get());
}

size_t HttpConnection::Move(Direction direction, char* bytes, size_t size, double deadline) {
  const bool sends = direction == Direction::kOut;
  while (is_open_ || sends) {
    const double left = deadline - SteadySeconds();
    if (left <= 0) break;
    const Attempt attempt = tls_ != nullptr ? TryTls(tls_.get(), sends, bytes, size)
                                            : TryPlain(socket_.number(), sends, bytes, size);
    if (attempt.moved > 0) return attempt.moved;
    if (attempt.awaits == 0) {
      is_open_ = false;
      break;
    }
    pollfd awaited{.fd = socket_.number(), .events = attempt.awaits};
    poll(&awaited, 1, static_cast<int>(std::ceil(left * 1000)));
  }
  return 0;
}

bool HttpConnection::Fill(double deadline) {
  if (input_.empty())
    input_ = {buffer_.data(), Move(Direction::kIn, buffer_.data(), buffer_.size(), deadline)};
  return !input_.empty();
}

bool HttpConnection::AwaitInput(double seconds) { return Fill(SteadySeconds() + seconds); }

void HttpConnection::Allow(size_t bytes, double seconds) {
  allowance_ = bytes;
  deadline_ = SteadySeconds() + seconds;
}

// The library matches a Range header with std::regex, whose recursion can overflow a stack of 2 MB.
bool HttpConnection::MayExtendLine(char next) {
  if (next == '\n') {
    line_.clear();
  } else if (line_.size() < kLongestRange) {
    line_ += next;
  }
  return line_.size() < kLongestRange || !absl::StartsWithIgnoreCase(line_, "range:");
}

ssize_t HttpConnection::read(char* bytes, size_t size) {
  // The client may be waiting for "100 Continue".
  if (allowance_ == 0 || !Flush() || !Fill(deadline_)) return -1;
  // It reads a head byte by byte.
  if (size == 1 && !MayExtendLine(input_.front())) return -1;
  size = input_.copy(bytes, std::min(size, allowance_));
  input_.remove_prefix(size);
  allowance_ -= size;
  return static_cast<ssize_t>(size);
}

ssize_t HttpConnection::write(const char* bytes, size_t size) {
  output_.append(bytes, size);
  return static_cast<ssize_t>(size);
}

bool HttpConnection::Flush() {
  if (output_.empty()) return true;
  std::string output = std::exchange(output_, {});
  const double deadline = SteadySeconds() + kSendSeconds;
  for (size_t sent = 0; sent < output.size();) {
    const size_t moved =
        Move(Direction::kOut, output.data() + sent, output.size() - sent, deadline);
    if (moved == 0) return false;
    sent += moved;
  }
  return true;
}

void HttpConnection::Linger() {
  if (tls_ != nullptr && is_open_) SSL_shutdown(tls_.get());
  shutdown(socket_.number(), SHUT_WR);
  for (const double deadline = SteadySeconds() + kLingerSeconds; Fill(deadline);) input_ = {};
}

}  // namespace accrete
