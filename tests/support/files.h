#ifndef ACCRETE_TESTS_SUPPORT_FILES_H_
#define ACCRETE_TESTS_SUPPORT_FILES_H_

// Saves text again as other programs would.

#include <string>

namespace accrete {

std::string Gzip(const std::string& bytes);
std::string Zstd(const std::string& bytes);
// From UTF-8 to an encoding that ICU knows.
std::string Recode(const std::string& text, const char* encoding);

}  // namespace accrete

#endif  // ACCRETE_TESTS_SUPPORT_FILES_H_
