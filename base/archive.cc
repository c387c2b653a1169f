#include "base/archive.h"

#include <bit>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"

namespace accrete {
namespace {

static_assert(std::endian::native == std::endian::little, "archives are little-endian");

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kHeaderBytes = 2 * kWord;
constexpr size_t kChecksumBytes = 64;

size_t Padded(size_t size) { return (size + kWord - 1) / kWord * kWord; }

void AppendWord(uint64_t word, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&word), kWord);
}

uint64_t WordAt(const Blob& blob, size_t offset) {
  return blob.Slice(offset, kWord).As<uint64_t>().front();
}

}  // namespace

Blob PackArchive(const ArchiveFormat& format, std::span<const Blob> sections) {
  size_t size = kHeaderBytes + kChecksumBytes;
  for (const Blob& section : sections) size += kWord + Padded(section.size());
  std::string bytes(format.magic);
  bytes.reserve(size);
  AppendWord(format.version, bytes);
  for (const Blob& section : sections) {
    AppendWord(section.size(), bytes);
    absl::StrAppend(&bytes, section.bytes());
    bytes.resize(Padded(bytes.size()));
  }
  bytes += Hash(bytes);
  return Blob::Own(std::move(bytes));
}

absl::StatusOr<std::vector<Blob>> UnpackArchive(const ArchiveFormat& format, const Blob& archive) {
  if (!absl::StartsWith(archive.bytes(), format.magic)) {
    return BadInput("this is not an accrete ", format.noun, ", or its first bytes are damaged");
  }
  const auto damaged = [&](absl::string_view evidence) {
    return BadInput("the ", format.noun, " is damaged (", evidence, "); get a fresh copy of it");
  };
  if (archive.size() < kHeaderBytes + kChecksumBytes) return damaged("it is cut short");

  const size_t end = archive.size() - kChecksumBytes;
  const bool intact = Hash(archive.bytes().substr(0, end)) == archive.bytes().substr(end);
  if (const uint64_t version = WordAt(archive, kWord); version > format.version) {
    return BadInput("the ", format.noun, intact ? " is" : " is damaged, or",
                    " from a later format (version ", version, "; this accrete reads up to ",
                    format.version, "); upgrade accrete to open it");
  }
  if (!intact) return damaged("its checksum does not match");

  std::vector<Blob> sections;
  for (size_t offset = kHeaderBytes; offset + kWord <= end;) {
    const uint64_t size = WordAt(archive, offset);
    offset += kWord;
    if (size > end - offset) return damaged("a section runs past its end");
    sections.push_back(archive.Slice(offset, size));
    offset += Padded(size);
  }
  if (sections.empty()) return damaged("it is empty");
  return sections;
}

}  // namespace accrete
