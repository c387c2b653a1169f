#ifndef ACCRETE_TABLE_SCHEMA_TOKENS_H_
#define ACCRETE_TABLE_SCHEMA_TOKENS_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"

namespace accrete {

// The hashes of a text's words, pairs of words and runs of characters within words, ascending and
// each once. Case does not count. Stored models depend on these very numbers.
std::vector<uint32_t> Tokenize(absl::string_view text);

// Whether a hash is of a word or a pair of words, and not of a run of characters.
inline bool IsWordToken(uint32_t token) { return token % 2 == 0; }

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_TOKENS_H_
