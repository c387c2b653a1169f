#include "table/schema/tokens.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <string>

#include "base/random.h"
#include "base/unicode.h"

namespace accrete {
namespace {

constexpr size_t kMostWords = 2000;
// Runs outnumber words several times over, so only the start of a long text gives them.
constexpr size_t kMostRunCharacters = 500;

// FNV-1a over the characters, then mixed.
uint64_t HashOf(std::u32string_view characters) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char32_t character : characters) hash = (hash ^ character) * 0x100000001b3;
  return Random(hash).Next();
}

uint32_t Token(uint64_t hash, bool is_word) {
  return static_cast<uint32_t>(hash >> 33) << 1 | (is_word ? 0 : 1);
}

std::vector<std::u32string> SplitWords(absl::string_view text) {
  std::vector<std::u32string> words;
  bool joins = false;  // The last word can go on.
  while (!text.empty() && words.size() <= kMostWords) {
    const auto character = static_cast<UChar32>(TakeCharacter(text));
    const uint32_t kind = U_GET_GC_MASK(character);
    // Scripts without spaces have a word for each character, so their pairs do the work. So do
    // symbols, emoji among them.
    const bool alone = (kind & U_GC_S_MASK) != 0 || (character >= 0x3040 && character < 0xa000);
    const bool in_word = (kind & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) != 0;
    if (alone || (in_word && !joins)) words.emplace_back();
    if (alone || in_word) words.back() += static_cast<char32_t>(character);
    joins = in_word && !alone;
  }
  return words;
}

}  // namespace

std::vector<uint32_t> Tokenize(absl::string_view text) {
  std::vector<uint32_t> tokens;
  uint64_t previous = 0;
  size_t run_characters = 0;
  for (const std::u32string& word : SplitWords(Fold(text))) {
    const uint64_t hash = HashOf(word);
    if (!tokens.empty()) tokens.push_back(Token(DeriveSeed(previous, hash), true));
    tokens.push_back(Token(hash, true));
    previous = hash;

    const std::u32string edged = U' ' + word + U' ';
    for (size_t start = 0; start + 3 <= edged.size() && run_characters < kMostRunCharacters;
         ++start, ++run_characters) {
      for (const size_t length : {3, 4})
        tokens.push_back(Token(HashOf(std::u32string_view(edged).substr(start, length)), false));
    }
  }
  std::ranges::sort(tokens);
  tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
  return tokens;
}

}  // namespace accrete
