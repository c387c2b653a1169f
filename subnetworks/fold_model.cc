#include "subnetworks/fold_model.h"

#include <algorithm>

#include "base/status.h"
#include "subnetworks/forest/forest.h"
#include "subnetworks/net/plan.h"
#include "table/encode/encoder.h"

namespace accrete {
namespace {

absl::StatusOr<Plan> LoadNet(const v1::FoldModel& model, size_t rows, int width) {
  const int batch_size = static_cast<int>(std::clamp<size_t>(rows, 1, 128));
  ASSIGN_OR_RETURN(Plan plan,
                   Plan::Compile(model.net().graph(), {EncodedWidth(model.encoder()), batch_size}));
  if (plan.output_width() != width ||
      std::ssize(plan.parameters()) != model.net().parameters_size()) {
    return BadInput("the net's graph does not match its parameters or its head");
  }
  std::ranges::copy(model.net().parameters(), plan.parameters().begin());
  return plan;
}

}  // namespace

absl::Status CheckFoldModel(const v1::FoldModel& model, const v1::Schema& schema, int width) {
  RETURN_IF_ERROR(CheckEncoder(model.encoder(), schema));
  if (model.has_forest()) return CheckForest(model.forest(), EncodedWidth(model.encoder()), width);
  return LoadNet(model, 1, width).status();
}

absl::StatusOr<Matrix<float>> PredictLogits(const v1::FoldModel& model, const Table& table,
                                            Rows rows, int width) {
  const Matrix<float> features = Encode(model.encoder(), table, rows);
  if (model.has_forest()) return PredictForest(model.forest(), features, width);
  ASSIGN_OR_RETURN(Plan plan, LoadNet(model, rows.size(), width));
  return plan.Predict(features);
}

}  // namespace accrete
