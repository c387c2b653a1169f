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

void AppendSections(std::span<const Blob> sections, std::string& bytes) {
  size_t size = bytes.size() + kChecksumBytes;
  for (const Blob& section : sections) size += kWord + Padded(section.size());
  bytes.reserve(size);
  for (const Blob& section : sections) {
    AppendWord(section.size(), bytes);
    bytes.append(section.bytes().data(), section.size());
    bytes.resize(Padded(bytes.size()));
  }
}

}  // namespace

Blob JoinSections(std::span<const Blob> sections) {
  std::string bytes;
  AppendSections(sections, bytes);
  return Blob::Own(std::move(bytes));
}

std::vector<Blob> SplitSections(const Blob& joined) {
  std::vector<Blob> sections;
  for (size_t offset = 0; offset + kWord <= joined.size();) {
    const uint64_t size = WordAt(joined, offset);
    offset += kWord;
    if (size > joined.size() - offset) return {};
    sections.push_back(joined.Slice(offset, size));
    offset += Padded(size);
  }
  return sections;
}

Blob PackArchive(const ArchiveFormat& format, std::span<const Blob> sections) {
  std::string bytes(format.magic);
  AppendWord(format.version, bytes);
  AppendSections(sections, bytes);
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
  const uint64_t version = WordAt(archive, kWord);
  if (version > format.version) {
    return BadInput("the ", format.noun, intact ? " is" : " is damaged, or",
                    " from a later format (version ", version, "; this accrete reads up to ",
                    format.version, "); upgrade accrete to open it");
  }
  if (!intact) return damaged("its checksum does not match");
  if (version < format.version) {
    return BadInput("the ", format.noun, " is of version ", version,
                    ", which no release wrote; make it again with this accrete");
  }
  std::vector<Blob> sections = SplitSections(archive.Slice(kHeaderBytes, end - kHeaderBytes));
  if (sections.empty()) return damaged("it is empty, or a section runs past its end");
  return sections;
}

}  // namespace accrete
