#ifndef ACCRETE_SERVER_HTTP_HTTP_CONNECTION_H_
#define ACCRETE_SERVER_HTTP_HTTP_CONNECTION_H_

#include <httplib.h>

#include <array>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "base/files.h"

namespace accrete {

// A client's socket, with or without TLS. cpp-httplib would read a line of any length for any time,
// so this bounds both. It gathers what is written, so that an answer leaves in one piece.
class HttpConnection : public httplib::Stream {
 public:
  // `socket` does not block. `tls` may be null.
  HttpConnection(Descriptor socket, SSL_CTX* tls);

  bool is_open() const { return is_open_; }
  // Whether there is something to read within that time.
  bool AwaitInput(double seconds);
  // From now on, reads fail past either bound.
  void Allow(size_t bytes, double seconds);

  absl::string_view unsent() const { return output_; }
  bool Flush();
  // Lets the client read what was sent. Closing on unread input would reset the connection.
  void Linger();

  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  bool is_readable() const override { return is_open_; }
  bool is_writable() const override { return is_open_; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // The library only asks so as to refuse numbers beyond the reach of select, which is not used.
  socket_t socket() const override { return 0; }

 private:
  enum class Direction { kIn, kOut };

  // The number of bytes moved, or 0 if the deadline has passed or the connection has ended.
  size_t Move(Direction direction, char* bytes, size_t size, double deadline);
  bool Fill(double deadline);
  bool MayExtendLine(char next);

  const Descriptor socket_;
  const std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  bool is_open_ = true;
  size_t allowance_ = 0;
  double deadline_ = 0;
  std::array<char, 16384> buffer_{};
  absl::string_view input_;  // The part of the buffer that is unread.
  std::string line_;
  std::string output_;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_HTTP_HTTP_CONNECTION_H_
