#ifndef ACCRETE_ENSEMBLE_MODEL_MODEL_H_
#define ACCRETE_ENSEMBLE_MODEL_MODEL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/subnetwork.pb.h"
#include "base/matrix.h"
#include "ensemble/model/model_file.h"
#include "table/table.h"

namespace accrete {

// A trained ensemble, ready to predict. It is immutable, so threads may share one.
//
//   ASSIGN_OR_RETURN(Model model, Model::Read("model.accrete"));
//   ASSIGN_OR_RETURN(TextTable text, ReadTable({"rows.csv"}, ColumnNames(model.schema())));
//   ASSIGN_OR_RETURN(Table table, ApplySchema(model.schema(), text, RowRange(0, text.rows())));
//   ASSIGN_OR_RETURN(Matrix<double> predictions, model.Predict(table));
class Model {
 public:
  // InvalidArgument: a member is damaged.
  static absl::StatusOr<Model> Load(const ModelFile& file);
  static absl::StatusOr<Model> Read(const std::string& path);

  const v1::Schema& schema() const { return schema_; }
  const v1::Head& head() const { return head_; }

  // `table` has the columns of schema(). A row's answer does not depend on the other rows.
  absl::StatusOr<Matrix<double>> Logits(const Table& table) const;
  // For each row one number, or a probability for each of head().classes().
  absl::StatusOr<Matrix<double>> Predict(const Table& table) const;

 private:
  struct Part {
    v1::FoldModel model;
    double weight = 0;  // The member's, shared among its folds.
  };

  Model() = default;
  absl::Status AddLogits(const Table& table, Rows rows, Matrix<double>& logits) const;

  v1::Schema schema_;
  v1::Head head_;
  std::vector<Part> parts_;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_MODEL_H_
