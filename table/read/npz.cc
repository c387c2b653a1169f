#include "table/read/npz.h"

#include <zip.h>

#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "table/read/byte_order.h"
#include "table/read/limits.h"
#include "table/read/npy.h"

namespace accrete {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

absl::Status Damaged() {
  return BadInput("the .npz file is cut short or damaged; get a fresh copy of it");
}

Archive Open(absl::string_view bytes) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  zip_t* archive = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) zip_source_free(source);
  return {archive, zip_discard};
}

absl::StatusOr<std::string> Extract(const Archive& archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive.get(), entry.index, 0), zip_fclose);
  if (file == nullptr) return Damaged();
  std::string content(entry.size, '\0');
  // libzip compares the checksum only on a read past the end.
  char beyond = 0;
  if (zip_fread(file.get(), content.data(), content.size()) != std::ssize(content) ||
      zip_fread(file.get(), &beyond, 1) != 0) {
    return Damaged();
  }
  return content;
}

}  // namespace

bool IsNpz(absl::string_view bytes) {
  constexpr size_t kNameLengthPlace = 26;
  constexpr size_t kNamePlace = 30;
  if (bytes.size() < kNamePlace || !absl::StartsWith(bytes, "PK\x03\x04")) return false;
  const size_t length = ReadUnsigned(bytes.substr(kNameLengthPlace, 2), std::endian::little);
  return absl::EndsWith(bytes.substr(kNamePlace, length), ".npy");
}

absl::StatusOr<TextTable> ParseNpz(absl::string_view bytes) {
  const Archive archive = Open(bytes);
  if (archive == nullptr) return Damaged();
  TextTable table;
  size_t room = LargestContent(bytes.size());
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t entry{};
    if (zip_stat_index(archive.get(), i, 0, &entry) != 0) return Damaged();
    if (entry.size > room) {
      return BadInput("it decompresses to more than ", LargestContent(bytes.size()) / 1'000'000,
                      " MB, the limit for a file of its size; save it with numpy.savez, which "
                      "does not compress, or use a sample of its rows");
    }
    room -= entry.size;
    const std::string name(absl::StripSuffix(entry.name, ".npy"));
    ASSIGN_OR_RETURN(const std::string content, At(Printable(entry.name), Extract(archive, entry)));
    RETURN_IF_ERROR(At(Printable(entry.name), AddNpy(content, name, table)));
  }
  if (table.names.empty()) return BadInput("it has no array with rows; save some");
  return table;
}

}  // namespace accrete
