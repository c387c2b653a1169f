#ifndef ACCRETE_TABLE_ENCODE_ENCODER_H_
#define ACCRETE_TABLE_ENCODE_ENCODER_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "accrete/v1/table.pb.h"
#include "base/matrix.h"
#include "table/table.h"

namespace accrete {

// How many values Encode gives for a row.
int EncodedWidth(const v1::Encoder& encoder);

// Computes the encoder's features for the given rows.
Matrix<float> Encode(const v1::Encoder& encoder, const Table& table, Rows rows);

// InvalidArgument: a stored encoder does not fit the schema, so Encode would not be safe.
absl::Status CheckEncoder(const v1::Encoder& encoder, const v1::Schema& schema);

// Appends a feature of `field`, for the caller to give a kind.
v1::Feature& AddFeature(v1::Encoder& encoder, size_t field);

float LookUp(const v1::Feature::Lookup& lookup, double cell);

// The cells of `rows` that are not gaps, in ascending order; or a sample of them, if they are more
// than quantiles need.
std::vector<double> SortedNumbers(std::span<const double> cells, Rows rows);

// Turns a text's tokens into the sparse vector that a TextScores feature weighs.
class Vocabulary {
 public:
  struct Entry {
    uint32_t slot = 0;  // The token's place in the vocabulary.
    float value = 0;
  };

  explicit Vocabulary(std::span<const uint32_t> tokens);
  void Append(std::span<const uint32_t> tokens, std::vector<Entry>& entries) const;

 private:
  absl::flat_hash_map<uint32_t, uint32_t> slots_;
};

// Adds the entries' rows of `weights`, each as long as `scores`, times their values.
void AddScores(std::span<const Vocabulary::Entry> entries, std::span<const float> weights,
               std::span<float> scores);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_ENCODER_H_
