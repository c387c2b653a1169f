#include "ensemble/mixing/held_out.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "ensemble/mixing/judge.h"
#include "ensemble/model/responder.h"
#include "ensemble/model/weights.h"
#include "table/split/rare_events.h"

namespace accrete {
namespace {

absl::Status Mismatch() {
  return BadInput("the held-out logits do not match the ensemble and its folds");
}

// For each part of the rows.
absl::StatusOr<std::vector<v1::Manifest>> ListWeights(const v1::CandidateReport& winner,
                                                      const v1::Head& head) {
  std::vector<v1::Manifest> parts(kMixingParts);
  for (int part = 0; part < kMixingParts; ++part) {
    v1::Manifest& weights = parts[part];
    DescribeWinner(part < winner.without_part_size() ? winner.without_part(part) : winner, head,
                   weights);
    if (weights.weighs_last_layers() || weights.members_size() != winner.members_size())
      return Mismatch();
  }
  return parts;
}

void Combine(const v1::Manifest& weights, std::span<const HeadPart> heads,
             std::span<const std::span<const float>> members, std::span<double> logits) {
  std::ranges::fill(logits, 0.0);
  for (int h = 0; h < std::ssize(heads); ++h) {
    const std::span<double> own = heads[h].logits.Of(logits);
    if (h < weights.biases_size()) std::ranges::copy(weights.biases(h).values(), own.begin());
    for (int j = 0; j < weights.members_size(); ++j) {
      const auto& values = weights.members(j).weights(h).values();
      AddWeighted({values.data(), static_cast<size_t>(values.size())}, /*is_matrix=*/false,
                  heads[h].logits.Of(members[j]), own);
    }
  }
}

}  // namespace

std::vector<Row> SampleOfFold(size_t rows, double share) {
  const auto count = static_cast<size_t>(std::ceil(share * static_cast<double>(rows)));
  return SampleRows(RowRange(0, rows), count, /*seed=*/0);
}

absl::StatusOr<HeldOutPredictions> PredictHeldOut(
    const v1::CandidateReport& ensemble,
    const google::protobuf::RepeatedPtrField<std::string>& hashes, const Dataset& dataset,
    const BlobFetcher& fetch, double share) {
  ASSIGN_OR_RETURN(const std::vector<v1::Manifest> weights, ListWeights(ensemble, dataset.head));
  std::vector<std::vector<Blob>> logits(ensemble.members_size());  // By member and fold.
  if (hashes.size() != std::ssize(logits) * dataset.split.folds()) return Mismatch();
  for (int i = 0; i < hashes.size(); ++i) {
    ASSIGN_OR_RETURN(logits[i / dataset.split.folds()].emplace_back(), fetch(hashes[i]));
  }
  const size_t width = LogitWidth(dataset.head);
  std::vector<Row> rows;
  std::vector<std::vector<Row>> places;  // By fold.
  for (int fold = 0; fold < dataset.split.folds(); ++fold) {
    const std::vector<Row> own = ScoredRows(dataset, fold);
    for (const std::vector<Blob>& member : logits) {
      if (member[fold].As<float>().size() != own.size() * width) return Mismatch();
    }
    for (const Row place : places.emplace_back(SampleOfFold(own.size(), share)))
      rows.push_back(own[place]);
  }

  const std::vector<int> parts = MixingParts(dataset.targets.Select(rows));
  const std::vector<HeadPart> heads = PartsOf(dataset.head);
  ASSIGN_OR_RETURN(const Responder responder, Responder::Create(dataset.schema, dataset.head));
  Matrix<double> predictions(rows.size(), responder.width());
  std::vector<double> mixed(width);
  std::vector<std::span<const float>> members(logits.size());
  for (size_t fold = 0, row = 0; fold < places.size(); ++fold) {
    for (const size_t place : places[fold]) {
      for (size_t j = 0; j < members.size(); ++j)
        members[j] = logits[j][fold].As<float>().subspan(place * width, width);
      Combine(weights[parts[row]], heads, members, mixed);
      responder.Respond(mixed, dataset.table, rows[row], predictions[row]);
      ++row;
    }
  }
  return HeldOutPredictions{std::move(rows), std::move(predictions)};
}

}  // namespace accrete
