#ifndef ACCRETE_CLIENT_CLI_SCREEN_H_
#define ACCRETE_CLIENT_CLI_SCREEN_H_

#include <string>

#include "absl/status/status.h"

namespace accrete::cli {

// Whether the descriptor is a terminal that can move its cursor.
bool CanRedraw(int descriptor);

// The last lines of standard output on such a terminal, drawn over and over. It leaves no mode
// switched, so the process may end at any time. All text has passed through Printable.
class Screen {
 public:
  // How many lines a picture can have.
  size_t height() const;

  // Takes the place of the last picture, cut to the window. `above` goes before it, and stays.
  absl::Status Draw(const std::string& picture, const std::string& above = "");

 private:
  size_t lines_drawn_ = 0;
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_SCREEN_H_
