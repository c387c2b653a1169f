#ifndef ACCRETE_ENSEMBLE_MODEL_MODEL_H_
#define ACCRETE_ENSEMBLE_MODEL_MODEL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/matrix.h"
#include "ensemble/model/model_file.h"
#include "subnetworks/predictor.h"
#include "table/table.h"

namespace accrete {

// A trained ensemble, ready to predict. It is immutable, so threads may share one.
//
//   ASSIGN_OR_RETURN(Model model, Model::Read("model.accrete"));
//   ASSIGN_OR_RETURN(TextTable text, ReadTable({"rows.csv"}, ColumnNames(model.schema())));
//   ASSIGN_OR_RETURN(Table table, ApplySchema(model.schema(), text, RowRange(0, text.rows())));
//   Matrix<double> predictions = model.Predict(table);
class Model {
 public:
  // InvalidArgument: a member is damaged.
  static absl::StatusOr<Model> Load(const ModelFile& file);
  // Maps the file, and runs its nets and trees from where they lie.
  static absl::StatusOr<Model> Read(const std::string& path);

  const v1::Schema& schema() const { return schema_; }
  const v1::Head& head() const { return head_; }

  // `table` has the columns of schema(). A row's answer does not depend on the other rows.
  Matrix<double> Logits(const Table& table) const;
  // For each row one number, or a probability for each of head().classes().
  Matrix<double> Predict(const Table& table) const;

 private:
  explicit Model(const v1::Manifest& manifest);
  Matrix<double> Logits(const Table& table, Rows rows) const;

  v1::Schema schema_;
  v1::Head head_;
  Predictor predictor_;
  std::vector<double> weights_;  // For each of its models, a fold's share of the member's weight.
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_MODEL_H_
