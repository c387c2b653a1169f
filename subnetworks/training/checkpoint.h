#ifndef ACCRETE_SUBNETWORKS_TRAINING_CHECKPOINT_H_
#define ACCRETE_SUBNETWORKS_TRAINING_CHECKPOINT_H_

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/blob.h"

namespace accrete {

// Carries the state of a training run out to bytes, or back in. A class lists its changing members
// once, in a method that serves both ways:
//
//   void Carry(Checkpoint& checkpoint) { checkpoint.Carry(steps_, weights_); }
class Checkpoint {
 public:
  // For saving.
  Checkpoint();
  // For restoring what Pack gave.
  explicit Checkpoint(const Blob& packed);

  bool restoring() const { return restoring_; }

  // Takes plain values, and strings, vectors and spans of them. A span keeps its length.
  template <typename... Values>
  void Carry(Values&&... values) {
    (CarryOne(values), ...);
  }

  Blob Pack() const;
  // Whether restoring has found every value and no other. If not, the values are worthless.
  bool IsRestored() const { return fits_ && next_ == sections_.size(); }

 private:
  template <typename T>
  void CarryOne(T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    CarryBytes(&value, sizeof(T));
  }
  template <typename T>
  void CarryOne(std::span<T>& values) {
    CarryBytes(values.data(), values.size_bytes());
  }
  template <typename T>
  void CarryOne(std::vector<T>& values) {
    if (restoring_) values.resize(NextSize() / sizeof(T));
    Carry(std::span(values));
  }
  void CarryOne(std::string& text);
  void CarryOne(std::vector<Blob>& blobs);

  size_t NextSize() const { return next_ < sections_.size() ? sections_[next_].size() : 0; }
  void CarryBytes(void* bytes, size_t size);
  void CarryVersion();

  bool restoring_ = false;
  std::vector<Blob> sections_;
  size_t next_ = 0;
  bool fits_ = true;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_CHECKPOINT_H_
