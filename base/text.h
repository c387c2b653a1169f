#ifndef ACCRETE_BASE_TEXT_H_
#define ACCRETE_BASE_TEXT_H_

#include <span>
#include <string>

#include "absl/strings/string_view.h"

namespace accrete {

// Users' text with its control characters spelled out, so that it cannot steer a terminal.
std::string Printable(absl::string_view text);

// Printable, in quotes, and cut short if it is long.
std::string Quote(absl::string_view text);

// The few `names` nearest to a misspelt one, quoted, nearest first.
std::string NearestNames(absl::string_view misspelt, std::span<const std::string> names);

size_t CountCharacters(absl::string_view utf8);

// The shortest digits that read back as the same double.
std::string ExactNumber(double value);

// "1 row", "2 rows".
std::string Count(size_t count, absl::string_view noun);

}  // namespace accrete

#endif  // ACCRETE_BASE_TEXT_H_
