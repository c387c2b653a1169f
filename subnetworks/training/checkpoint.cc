#include "subnetworks/training/checkpoint.h"

#include <algorithm>

#include "base/archive.h"

namespace accrete {
namespace {

// Raise it when a trainer carries other values, or means something else by them. Tasks then start
// over instead of going on from an older checkpoint.
constexpr int kVersion = 3;

}  // namespace

Checkpoint::Checkpoint() { CarryVersion(); }

Checkpoint::Checkpoint(const Blob& packed) : restoring_(true), sections_(SplitSections(packed)) {
  CarryVersion();
}

Blob Checkpoint::Pack() const { return JoinSections(sections_); }

void Checkpoint::CarryOne(std::string& text) {
  if (restoring_) text.resize(NextSize());
  CarryBytes(text.data(), text.size());
}

void Checkpoint::CarryOne(std::vector<Blob>& blobs) {
  if (!restoring_) return sections_.push_back(JoinSections(blobs));
  fits_ &= next_ < sections_.size();
  if (fits_) blobs = SplitSections(sections_[next_++]);
}

void Checkpoint::CarryBytes(void* bytes, size_t size) {
  char* start = static_cast<char*>(bytes);
  if (!restoring_) return sections_.push_back(Blob::Own(std::string(start, start + size)));
  fits_ &= next_ < sections_.size() && NextSize() == size;
  if (fits_) std::ranges::copy(sections_[next_++].bytes(), start);
}

void Checkpoint::CarryVersion() {
  int version = kVersion;
  Carry(version);
  fits_ &= version == kVersion;
}

}  // namespace accrete
