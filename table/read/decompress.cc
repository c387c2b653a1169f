#include "table/read/decompress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "table/read/limits.h"
#include "table/read/lines.h"
#include "table/read/tfrecord.h"

namespace accrete {
namespace {

constexpr size_t kStep = size_t{1} << 18;

// Takes the output piece by piece, and returns false to stop.
using Sink = std::function<bool(absl::string_view)>;

// These two return whether the input ended where a stream did, with its checksum right.
bool Gunzip(absl::string_view input, const Sink& sink) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) return false;
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  std::string piece(kStep, '\0');
  while (true) {
    const auto offered = static_cast<uInt>(std::min(input.size(), kStep));
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = kStep;
    const int outcome = inflate(&stream, Z_NO_FLUSH);
    input.remove_prefix(offered - stream.avail_in);
    if (!sink({piece.data(), kStep - stream.avail_out})) return false;
    if (outcome == Z_STREAM_END && input.empty()) return true;
    if (outcome == Z_STREAM_END) {
      inflateReset(&stream);  // Joined gzip files are one file.
    } else if (outcome != Z_OK) {
      return false;
    }
  }
}

bool Unzstd(absl::string_view input, const Sink& sink) {
  ZSTD_DCtx* context = ZSTD_createDCtx();
  const absl::Cleanup end = [&] { ZSTD_freeDCtx(context); };
  std::string piece(kStep, '\0');
  ZSTD_inBuffer in{input.data(), input.size(), 0};
  while (true) {
    ZSTD_outBuffer out{piece.data(), kStep, 0};
    const size_t pending = ZSTD_decompressStream(context, &out, &in);
    if (ZSTD_isError(pending) != 0 || !sink({piece.data(), out.pos})) return false;
    if (in.pos == in.size && (pending == 0 || out.pos < kStep)) return pending == 0;
  }
}

}  // namespace

absl::StatusOr<Blob> Decompress(const Blob& file) {
  const bool gzip = absl::StartsWith(file.bytes(), "\x1f\x8b");
  if (!gzip && !absl::StartsWith(file.bytes(), "\x28\xb5\x2f\xfd")) return file;
  const auto expand = gzip ? Gunzip : Unzstd;

  // A first pass only measures, so that a file past the limit costs no memory.
  const size_t limit = LargestContent(file.size());
  size_t size = 0;
  const bool whole = expand(
      file.bytes(), [&](absl::string_view piece) { return (size += piece.size()) <= limit; });
  if (size > limit) {
    return BadInput("it decompresses to more than ", limit / 1'000'000,
                    " MB, the limit for a file of its size; ",
                    limit < kLargestText ? "if that is right, decompress it first"
                                         : "use a sample of its rows");
  }
  std::string text;
  text.reserve(size);
  expand(file.bytes(), [&](absl::string_view piece) {
    absl::StrAppend(&text, piece);
    return true;
  });
  if (whole) return Blob::Own(std::move(text));
  const std::string damage =
      absl::StrCat("the ", gzip ? "gzip" : "zstd", " file is truncated or damaged");
  // Records have checksums of their own, which find the place better.
  if (IsTfRecord(text)) RETURN_IF_ERROR(At(damage, SplitRecords(text).status()));
  return BadInput(damage,
                  absl::StrContains(text, '\0') ? absl::StrCat(" at byte ", text.size())
                                                : absl::StrCat(" at line ", LastLine(text)),
                  "; get a fresh copy of it");
}

}  // namespace accrete
