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

absl::string_view BytesOf(const uint64_t& word) {
  return {reinterpret_cast<const char*>(&word), kWord};
}

uint64_t WordAt(const Blob& blob, size_t offset) {
  return blob.Slice(offset, kWord).As<uint64_t>().front();
}

absl::string_view PaddingAfter(size_t size) {
  static constexpr uint64_t kZeros = 0;
  return BytesOf(kZeros).substr(0, Padded(size) - size);
}

absl::Status WriteArchive(const ArchiveFormat& format, std::span<const Source> sections,
                          const Sink& sink) {
  Hasher checksum;
  const Sink checked = [&](absl::string_view bytes) {
    checksum.Add(bytes);
    return sink(bytes);
  };
  RETURN_IF_ERROR(checked(absl::StrCat(format.magic, BytesOf(format.version))));
  for (const Source& section : sections) {
    RETURN_IF_ERROR(checked(BytesOf(section.size)));
    RETURN_IF_ERROR(section.write(checked));
    RETURN_IF_ERROR(checked(PaddingAfter(section.size)));
  }
  return sink(checksum.Finish());
}

}  // namespace

Blob JoinSections(std::span<const Blob> sections) {
  size_t total = 0;
  for (const Blob& section : sections) total += kWord + Padded(section.size());
  std::string bytes;
  bytes.reserve(total);
  for (const Blob& section : sections)
    absl::StrAppend(&bytes, BytesOf(section.size()), section.bytes(), PaddingAfter(section.size()));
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

Source Source::Of(const Blob& blob) {
  return {blob.size(), [blob](const Sink& sink) { return sink(blob.bytes()); }};
}

Source StreamArchive(const ArchiveFormat& format, std::vector<Source> sections) {
  uint64_t size = kHeaderBytes + kChecksumBytes;
  for (const Source& section : sections) size += kWord + Padded(section.size);
  return {size, [format, sections = std::move(sections)](const Sink& sink) {
            return WriteArchive(format, sections, sink);
          }};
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
  if (version < format.oldest_version) {
    return BadInput("the ", format.noun, " is of version ", version,
                    ", which no release wrote; make it again with this accrete");
  }
  std::vector<Blob> sections = SplitSections(archive.Slice(kHeaderBytes, end - kHeaderBytes));
  if (sections.empty()) return damaged("it is empty, or a section runs past its end");
  return sections;
}

}  // namespace accrete
