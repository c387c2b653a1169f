#ifndef ACCRETE_TABLE_ENCODE_ENCODER_H_
#define ACCRETE_TABLE_ENCODE_ENCODER_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "accrete/v1/table.pb.h"
#include "table/fields.h"
#include "table/table.h"

namespace accrete {

// The bounds of Scaled, Direct and Arithmetic features, which are part of the model format.
inline constexpr double kScaledLimit = 3;
inline constexpr double kFarthestScaled = 1e9;
inline constexpr double kDirectTrace = 1e-7;
inline constexpr double kLargestDirect = 1e15;  // A float holds its square.
// Room is left for XGBoost, which doubles the extremes to get its outer cuts.
inline constexpr double kLargestArithmetic = std::numeric_limits<float>::max() / 4;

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

// Computes one feature. It is immutable, so threads may share one.
class Encoder {
 public:
  // `feature` fits the tables that it will be given.
  explicit Encoder(v1::Feature feature);

  const v1::Feature& feature() const { return feature_; }
  // How many values it gives for a row.
  int width() const { return width_; }

  // Writes value k of the i-th of `rows` to out[k * stride + i]. `noise` turns a tensor's random
  // processors on.
  void Encode(const Table& table, Rows rows, float* out, size_t stride,
              std::optional<uint64_t> noise = {}) const;

 private:
  void EncodeText(const Table& table, Rows rows, float* out, size_t stride) const;

  void EncodeTensor(const Table& table, Rows rows, float* out, size_t stride,
                    std::optional<uint64_t> noise) const;

  v1::Feature feature_;
  int width_;
  Vocabulary vocabulary_;
};

// Whether a stored feature is safe to compute on tables with these fields.
bool Fits(const v1::Feature& feature, std::span<const Field> fields);

// Its own field, and any others that it is derived from.
std::vector<int> SourceFields(const v1::Feature& feature);

// A feature of `field`, for the caller to give a kind.
v1::Feature FeatureOf(size_t field);

// How a Cross names two categories. Any pair with a gap has the same name, which sorts last.
uint64_t PairOf(double first, double second);

}  // namespace accrete

#endif  // ACCRETE_TABLE_ENCODE_ENCODER_H_
