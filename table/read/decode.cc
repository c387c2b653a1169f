#include "table/read/decode.h"

#include <magic.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "base/text.h"
#include "table/read/lines.h"

namespace accrete {
namespace {

constexpr size_t kSample = size_t{1} << 16;

absl::StatusOr<std::string> AskMagic(int flags, absl::string_view sample) {
  const std::unique_ptr<magic_set, void (*)(magic_t)> magic(magic_open(flags), magic_close);
  const char* answer = magic != nullptr && magic_load(magic.get(), nullptr) == 0
                           ? magic_buffer(magic.get(), sample.data(), sample.size())
                           : nullptr;
  if (answer == nullptr)
    return absl::InternalError("libmagic does not work; reinstall the package libmagic1");
  return answer;
}

absl::StatusOr<Blob> ToUtf8(absl::string_view input, const std::string& encoding) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(encoding.c_str(), &error));
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &error));
  if (U_FAILURE(error)) return BadInput("its encoding is ", encoding, "; save it as UTF-8");
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &error);

  std::string text;
  text.reserve(input.size());
  std::array<UChar, 1024> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_write = pivot.data();
  std::string piece(kSample, '\0');
  const char* source = input.data();
  do {
    error = U_ZERO_ERROR;
    char* target = piece.data();
    // ICU takes at most 2 GiB a call.
    const char* source_end = source + std::min<ptrdiff_t>(input.end() - source, kSample);
    ucnv_convertEx(to.getAlias(), from.getAlias(), &target, piece.data() + piece.size(), &source,
                   source_end, pivot.data(), &pivot_read, &pivot_write, pivot.end(), /*reset=*/0,
                   /*flush=*/static_cast<UBool>(source_end == input.end()), &error);
    text.append(piece.data(), target);
  } while (error == U_BUFFER_OVERFLOW_ERROR || (U_SUCCESS(error) && source < input.end()));
  if (U_FAILURE(error)) {
    return BadInput("line ", LastLine(text), " is not valid ", encoding,
                    " like the lines before it; the file is cut short or mixes encodings, so save "
                    "it again as UTF-8");
  }
  const size_t mark = absl::StartsWith(text, "\ufeff") ? 3 : 0;
  return Blob::Own(std::move(text)).Slice(mark, std::string::npos);
}

}  // namespace

absl::StatusOr<Blob> DecodeText(const Blob& file) {
  const absl::string_view bytes = file.bytes();
  if (bytes.size() < 2)
    return BadInput("the file is empty; it needs a header that names the columns");
  // libmagic reads only a sample, which must include the first byte that tells encodings apart. It
  // ends with that line, so that later ones in another encoding are refused and not blended in.
  const size_t first_accent =
      std::find_if(bytes.begin(), bytes.end(), [](char byte) { return (byte & 0x80) != 0; }) -
      bytes.begin();
  const size_t start =
      first_accent == bytes.size() ? 0 : first_accent - std::min(first_accent, kSample / 2);
  const size_t end = std::min(bytes.find('\n', first_accent), bytes.size());
  const size_t length = std::min(end + 2 - start, kSample);
  constexpr int kOnlyEncoding =
      MAGIC_MIME_ENCODING | MAGIC_NO_CHECK_SOFT | MAGIC_NO_CHECK_CSV | MAGIC_NO_CHECK_JSON;
  ASSIGN_OR_RETURN(const std::string encoding,
                   AskMagic(kOnlyEncoding, bytes.substr(start, length)));

  if (encoding == "us-ascii") return file;
  if (encoding == "iso-8859-1" || encoding == "unknown-8bit") return ToUtf8(bytes, "windows-1252");
  if (encoding != "binary") return ToUtf8(bytes, encoding);
  ASSIGN_OR_RETURN(const std::string description,
                   AskMagic(MAGIC_NONE, bytes.substr(0, 16 * kSample)));
  const std::string kind = Printable(description.substr(0, description.find(',')));
  if (kind == "data") {
    const auto is_control = [](char byte) {
      return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte);
    };
    const size_t first =
        std::find_if(bytes.begin() + start, bytes.end(), is_control) - bytes.begin();
    return BadInput("line ", LastLine(bytes.substr(0, first)),
                    " has a control character, so this is a binary file, damaged text or UTF-16 "
                    "without its byte-order mark; remove "
                    "it, or export the table as CSV in UTF-8");
  }
  return BadInput(
      "this is a binary file (", kind,
      "), not a text table; save a workbook's sheet, or export the table, as CSV in UTF-8");
}

}  // namespace accrete
