#include "client/cli/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "client/cli/terminal.h"

namespace accrete::cli {
namespace {

constexpr const char* kEraseBelow = "\r\x1b[J";
// A line that wrapped would spoil the count of lines to go back, and some letters are two wide.
constexpr const char* kStopWrapping = "\x1b[?7l";
constexpr const char* kWrapAgain = "\x1b[?7h";

winsize Window() {
  winsize window{};
  const bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0;
  return is_known && window.ws_row > 0 && window.ws_col > 0 ? window : winsize{24, 80};
}

std::string FirstCharacters(std::string line, size_t count) {
  size_t end = std::min(line.size(), count);
  while (end < line.size() && CountCharacters({line.data(), end + 1}) <= count) ++end;
  line.resize(end);
  return line;
}

}  // namespace

bool CanRedraw(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || absl::string_view(terminal) != "dumb");
}

// The cursor needs a line too.
size_t Screen::height() const { return std::max(Window().ws_row - 1, 1); }

absl::Status Screen::Draw(const std::string& picture, const std::string& above) {
  std::vector<std::string> lines = absl::StrSplit(absl::StripSuffix(picture, "\n"), '\n');
  if (const size_t room = height(); lines.size() > room) {
    lines[room - 1] = absl::StrCat("  and ", Count(lines.size() - room + 1, "more line"));
    lines.resize(room);
  }
  std::string text = lines_drawn_ == 0 ? "" : absl::StrCat("\x1b[", lines_drawn_, "A");
  absl::StrAppend(&text, kEraseBelow, above, kStopWrapping);
  const size_t width = Window().ws_col;
  for (const std::string& line : lines) absl::StrAppend(&text, FirstCharacters(line, width), "\n");
  lines_drawn_ = lines.size();
  return Print(text + kWrapAgain);
}

}  // namespace accrete::cli
