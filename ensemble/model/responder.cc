#include "ensemble/model/responder.h"

#include <algorithm>

#include "base/status.h"
#include "subnetworks/heads/tensor_heads.h"
#include "table/tensor_labels.h"

namespace accrete {
namespace {

void ListForecasts(const v1::Head& head, std::span<const double> normals, Labels labels,
                   size_t steps, std::span<double> prediction) {
  const ForecastLayout layout(head);
  const size_t channels = layout.channels;
  std::ranges::fill(prediction, kGap);
  prediction[ForecastLayout::kLoss] = MeanNegativeLogLikelihood(head, normals, labels);
  prediction[ForecastLayout::kSteps] = static_cast<double>(steps);
  for (size_t step = 0; step < steps; ++step) {
    const std::span<const double> own = normals.subspan(2 * step * channels, 2 * channels);
    std::ranges::copy(own.first(channels), &layout.means.Of(prediction)[step * channels]);
    std::ranges::copy(own.last(channels), &layout.deviations.Of(prediction)[step * channels]);
    if (step + 1 == steps) break;
    layout.losses.Of(prediction)[step] =
        MeanNegativeLogLikelihood(head, own, labels.subspan(step * channels, 2 * channels));
  }
}

void Confront(const v1::Head& head, const Head& link, std::span<const double> logits,
              const TensorCell& cell, std::span<double> prediction) {
  std::vector<double> labels(LabelWidth(head));
  CopyTensorLabels(head, cell, labels);
  std::vector<double> given(link.prediction_width());
  link.Predict(logits, given);
  if (head.kind() == v1::Head::RECONSTRUCTION) {
    prediction[0] = MeanSquaredError(head, given, labels);
    return;
  }
  ListForecasts(head, given, labels, std::min<size_t>(cell.width, head.tensor().shape(0)),
                prediction);
}

}  // namespace

ForecastLayout::ForecastLayout(const v1::Head& head)
    : channels(head.tensor().shape(1)),
      losses{kSteps + 1, static_cast<size_t>(head.tensor().shape(0))},
      means{losses.first + losses.size, losses.size * channels},
      deviations{means.first + means.size, means.size} {}

absl::StatusOr<Responder> Responder::Create(const v1::Schema& schema, const v1::Head& head) {
  const std::vector<HeadPart> heads = PartsOf(head);
  const std::vector<Slice> slices = PredictionSlices(heads);
  Responder responder;
  for (size_t h = 0; h < heads.size(); ++h) {
    const v1::Head& own = heads[h].head;
    responder.parts_.push_back({own, MakeHead(own), heads[h].logits, slices[h]});
    if (!LacksLabels(own.kind())) continue;
    ASSIGN_OR_RETURN(responder.parts_.back().field, FindTensorField(schema, own));
  }
  return responder;
}

void Responder::Respond(std::span<const double> logits, const Table& table, Row row,
                        std::span<double> prediction) const {
  for (const Part& part : parts_) {
    if (LacksLabels(part.head.kind())) {
      Confront(part.head, *part.link, part.logits.Of(logits),
               TensorCell::Of(table.Tokens(part.field, row)), part.predictions.Of(prediction));
    } else {
      part.link->Predict(part.logits.Of(logits), part.predictions.Of(prediction));
    }
  }
}

Matrix<double> Responder::Respond(const Matrix<double>& logits, const Table& table) const {
  Matrix<double> predictions(table.rows, width());
  for (Row row = 0; row < table.rows; ++row) Respond(logits[row], table, row, predictions[row]);
  return predictions;
}

std::vector<Slice> PredictionSlices(const std::vector<HeadPart>& heads) {
  std::vector<Slice> slices;
  for (size_t first = 0; const HeadPart& part : heads) {
    const size_t size = part.head.kind() == v1::Head::NEXT_STEP
                            ? ForecastLayout(part.head).size()
                            : std::max({part.head.classes_size(), part.head.levels_size(), 1});
    slices.push_back({first, size});
    first += size;
  }
  return slices;
}

}  // namespace accrete
