#ifndef ACCRETE_CLIENT_CLI_INTERRUPT_H_
#define ACCRETE_CLIENT_CLI_INTERRUPT_H_

#include <stop_token>
#include <thread>

namespace accrete::cli {

// While one lives, the first Ctrl-C, SIGTERM or hang-up requests a stop instead of ending the
// process. Another, a second or more later, ends it as usual.
class Interrupt {
 public:
  Interrupt();

  std::stop_token token() const { return source_.get_token(); }
  void Wait() { watcher_.join(); }

 private:
  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_INTERRUPT_H_
