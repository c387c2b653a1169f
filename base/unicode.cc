#include "base/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "absl/strings/ascii.h"

namespace accrete {
namespace {

std::string Apply(const icu::Normalizer2* (*form)(UErrorCode&), absl::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  std::string normal;
  icu::StringByteSink<std::string> sink(&normal);
  form(error)->normalizeUTF8(0, {text.data(), static_cast<int32_t>(text.size())}, sink, nullptr,
                             error);
  return normal;
}

}  // namespace

bool IsAscii(absl::string_view text) { return std::ranges::all_of(text, absl::ascii_isascii); }

bool IsUtf8(absl::string_view text) {
  UChar32 character = 0;
  for (size_t at = 0; at < text.size() && character >= 0;)
    U8_NEXT(text.data(), at, text.size(), character);
  return character >= 0;
}

char32_t TakeCharacter(absl::string_view& text) {
  size_t length = 0;
  UChar32 character = 0;
  U8_NEXT_OR_FFFD(text.data(), length, text.size(), character);
  text.remove_prefix(length);
  return character;
}

absl::string_view Trim(absl::string_view text) {
  if (text.empty() || (absl::ascii_isgraph(text.front()) && absl::ascii_isgraph(text.back())))
    return text;
  const char* begin = text.end();
  const char* end = text.end();
  while (!text.empty()) {
    const char* start = text.begin();
    if (u_isUWhiteSpace(static_cast<UChar32>(TakeCharacter(text))) != 0) continue;
    begin = std::min(begin, start);
    end = text.begin();
  }
  return {begin, static_cast<size_t>(end - begin)};
}

std::string Normalize(absl::string_view text) {
  return IsAscii(text) ? std::string(text) : Apply(icu::Normalizer2::getNFCInstance, text);
}

std::string Fold(absl::string_view text) {
  return IsAscii(text) ? absl::AsciiStrToLower(text)
                       : Apply(icu::Normalizer2::getNFKCCasefoldInstance, text);
}

std::string LooseName(absl::string_view name) {
  std::string loose = Fold(name);
  std::erase_if(loose, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return loose;
}

}  // namespace accrete
