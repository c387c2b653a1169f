#ifndef ACCRETE_BASE_UNICODE_H_
#define ACCRETE_BASE_UNICODE_H_

// All text here is valid UTF-8.

#include <string>

#include "absl/strings/string_view.h"

namespace accrete {

bool IsAscii(absl::string_view text);
bool IsUtf8(absl::string_view text);

// Takes the first character off `text`, which is not empty.
char32_t TakeCharacter(absl::string_view& text);

// Without white space of any script at either end.
absl::string_view Trim(absl::string_view text);

// NFC: one spelling for accents.
std::string Normalize(absl::string_view text);
// Without case, and with one spelling for full-width letters and no-break spaces too.
std::string Fold(absl::string_view text);

// Folded, and without spaces, underscores or hyphens: "Unit Price" matches "unit_price".
std::string LooseName(absl::string_view name);

}  // namespace accrete

#endif  // ACCRETE_BASE_UNICODE_H_
