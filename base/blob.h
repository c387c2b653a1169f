#ifndef ACCRETE_BASE_BLOB_H_
#define ACCRETE_BASE_BLOB_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace accrete {

// Immutable bytes. Copies and slices share them, so both are cheap and safe across threads.
class Blob {
 public:
  Blob() = default;
  // `owner` keeps the bytes alive.
  Blob(std::shared_ptr<const void> owner, absl::string_view bytes)
      : owner_(std::move(owner)), bytes_(bytes) {}

  // Takes over a string or a vector of plain values.
  template <typename Container>
  static Blob Own(Container values) {
    auto owner = std::make_shared<const Container>(std::move(values));
    return Blob(owner, {reinterpret_cast<const char*>(owner->data()),
                        owner->size() * sizeof(typename Container::value_type)});
  }

  absl::string_view bytes() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  Blob Slice(size_t offset, size_t length) const { return {owner_, bytes_.substr(offset, length)}; }

  // The bytes as an array. A slice must start at a multiple of the element's size.
  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

 private:
  std::shared_ptr<const void> owner_;
  absl::string_view bytes_;
};

// Takes the bytes of a stream, piece by piece. An error ends the stream.
using Sink = std::function<absl::Status(absl::string_view)>;

// SHA-256 as 64 hexadecimal digits: the name of a blob.
std::string Hash(absl::string_view bytes);
bool IsHash(absl::string_view text);

// The same for bytes that come in pieces.
class Hasher {
 public:
  Hasher();

  void Add(absl::string_view bytes);
  // Call it once.
  std::string Finish();

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace accrete

#endif  // ACCRETE_BASE_BLOB_H_
