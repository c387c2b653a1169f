#ifndef ACCRETE_TABLE_ENCODE_SHARED_FEATURES_H_
#define ACCRETE_TABLE_ENCODE_SHARED_FEATURES_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/matrix.h"
#include "table/encode/encoder.h"

namespace accrete {

// The distinct features of all the members of a model, so that each is computed once for a row.
class SharedFeatures {
 public:
  explicit SharedFeatures(const v1::Schema& schema) : fields_(FieldsOf(schema)) {}

  // Takes one member's serialised features, and gives the place of each of their values.
  // InvalidArgument: one is damaged, or does not fit the schema.
  absl::StatusOr<std::vector<int>> Add(std::span<const Blob> features);

  // A row for each place, of `stride` values: those of `rows`, and then zeros. Thread-safe.
  Matrix<float> Encode(const Table& table, Rows rows, size_t stride) const;

  // In the order of their places.
  struct Entry {
    Blob bytes;
    Encoder encoder;
    int first_place = 0;
  };
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Field> fields_;
  std::vector<Entry> entries_;
  absl::flat_hash_map<absl::string_view, size_t> known_;  // An entry for its bytes.
  int width_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_SHARED_FEATURES_H_
