#ifndef ACCRETE_BASE_SECRET_H_
#define ACCRETE_BASE_SECRET_H_

#include <string>

#include "absl/strings/string_view.h"

namespace accrete {

// `bytes` unpredictable bytes in hexadecimal, for tokens and ids. Training never uses them.
std::string RandomHex(size_t bytes);

// Compares in a time that says nothing about where the two differ.
bool SecretsMatch(absl::string_view left, absl::string_view right);

}  // namespace accrete

#endif  // ACCRETE_BASE_SECRET_H_
