#include "tests/support/files.h"

#define ZLIB_CONST
#include <unicode/ucnv.h>
#include <zlib.h>
#include <zstd.h>

namespace accrete {

std::string Gzip(const std::string& bytes) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

std::string Zstd(const std::string& bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

std::string Recode(const std::string& text, const char* encoding) {
  std::string bytes(2 * text.size() + 4, '\0');
  UErrorCode error = U_ZERO_ERROR;
  bytes.resize(ucnv_convert(encoding, "UTF-8", bytes.data(), static_cast<int>(bytes.size()),
                            text.data(), static_cast<int>(text.size()), &error));
  return bytes;
}

}  // namespace accrete
