#include "ensemble/model/model.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "subnetworks/fold_model.h"
#include "subnetworks/heads/head.h"

namespace accrete {

absl::StatusOr<Model> Model::Load(const ModelFile& file) {
  Model model;
  model.schema_ = file.manifest.schema();
  model.head_ = file.manifest.heads(0);
  const int folds = file.manifest.split().folds();
  for (int i = 0; i < std::ssize(file.folds); ++i) {
    Part part{.weight = file.manifest.members(i / folds).weights(0).values(0) / folds};
    if (part.weight == 0) continue;
    const absl::string_view bytes = file.folds[i].bytes();
    const absl::Status sound =
        part.model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
            ? CheckFoldModel(part.model, model.schema_, LogitWidth(model.head_))
            : BadInput("a member cannot be parsed");
    if (!sound.ok())
      return BadInput("the model file is damaged (", sound.message(), "); get a fresh copy of it");
    model.parts_.push_back(std::move(part));
  }
  return model;
}

absl::StatusOr<Model> Model::Read(const std::string& path) {
  ASSIGN_OR_RETURN(const ModelFile file, ReadModelFile(path));
  return At(path, Load(file));
}

absl::StatusOr<Matrix<double>> Model::Logits(const Table& table) const {
  constexpr size_t kBlock = 1024;
  Matrix<double> logits(table.rows, LogitWidth(head_));
  std::vector<absl::Status> outcomes((table.rows + kBlock - 1) / kBlock);
  tbb::parallel_for(size_t{0}, outcomes.size(), [&](size_t block) {
    outcomes[block] = AddLogits(
        table, RowRange(block * kBlock, std::min(table.rows, (block + 1) * kBlock)), logits);
  });
  for (const absl::Status& outcome : outcomes) RETURN_IF_ERROR(outcome);
  return logits;
}

absl::Status Model::AddLogits(const Table& table, Rows rows, Matrix<double>& logits) const {
  const int width = LogitWidth(head_);
  for (const Part& part : parts_) {
    ASSIGN_OR_RETURN(const Matrix<float> own, PredictLogits(part.model, table, rows, width));
    for (size_t i = 0; i < rows.size(); ++i) {
      for (int k = 0; k < width; ++k) logits[rows[i]][k] += part.weight * own[i][k];
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Matrix<double>> Model::Predict(const Table& table) const {
  ASSIGN_OR_RETURN(const Matrix<double> logits, Logits(table));
  return PredictAll(*MakeHead(head_), logits);
}

}  // namespace accrete
