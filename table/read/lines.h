#ifndef ACCRETE_TABLE_READ_LINES_H_
#define ACCRETE_TABLE_READ_LINES_H_

#include <algorithm>
#include <cstddef>

#include "absl/strings/string_view.h"

namespace accrete {

// Takes the first line off `text`, with its LF, CRLF or CR.
inline absl::string_view TakeLine(absl::string_view& text) {
  // Windows keep the two searches linear, whichever of the two line ends a file lacks.
  constexpr size_t kWindow = 1024;
  size_t end = 0;
  for (size_t length = kWindow; length == kWindow; end += length) {
    const absl::string_view window = text.substr(end, kWindow);
    length = std::min({window.find('\n'), window.find('\r'), window.size()});
  }
  end += text.substr(end, 2) == "\r\n" ? 2 : 1;
  const absl::string_view line = text.substr(0, end);
  text.remove_prefix(line.size());
  return line;
}

// The number, from 1, of the line in which `text` ends.
inline size_t LastLine(absl::string_view text) {
  return 1 + std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_LINES_H_
