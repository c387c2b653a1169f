#ifndef ACCRETE_ENSEMBLE_MODEL_RESPONDER_H_
#define ACCRETE_ENSEMBLE_MODEL_RESPONDER_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "subnetworks/heads/head.h"

namespace accrete {

// Where a next-step head's figures lie in its part of a prediction.
struct ForecastLayout {
  static constexpr size_t kLoss = 0;
  static constexpr size_t kSteps = 1;  // How many the row has. The runs below are padded.

  explicit ForecastLayout(const v1::Head& head);
  size_t size() const { return deviations.first + deviations.size; }

  size_t channels;
  // Entry t of each is about step t + 1.
  Slice losses;
  Slice means;
  Slice deviations;
};

// Turns logits into predictions. A head without labels holds its logits against the row's own cell:
// reconstruction gives its loss, and next-step the figures above. Threads may share one.
class Responder {
 public:
  // InvalidArgument: such a head's column is not in the schema.
  static absl::StatusOr<Responder> Create(const v1::Schema& schema, const v1::Head& head);

  // Values per prediction.
  size_t width() const { return parts_.back().predictions.first + parts_.back().predictions.size; }

  void Respond(std::span<const double> logits, const Table& table, Row row,
               std::span<double> prediction) const;
  // For all of the table's rows.
  Matrix<double> Respond(const Matrix<double>& logits, const Table& table) const;

 private:
  struct Part {
    v1::Head head;
    std::shared_ptr<const Head> link;
    Slice logits;
    Slice predictions;
    size_t field = 0;  // If it lacks labels.
  };

  Responder() = default;

  std::vector<Part> parts_;
};

// For each head, its part of a prediction.
std::vector<Slice> PredictionSlices(const std::vector<HeadPart>& heads);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_RESPONDER_H_
