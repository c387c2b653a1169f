#ifndef ACCRETE_ENSEMBLE_MODEL_MODEL_H_
#define ACCRETE_ENSEMBLE_MODEL_MODEL_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ensemble/model/model_file.h"
#include "ensemble/model/responder.h"
#include "subnetworks/predictor.h"
#include "table/read/text_table.h"

namespace accrete {

// The members with weight that only the user's own code can run, by the names of their builders.
std::vector<std::string> ForeignMembers(const v1::Manifest& manifest);
// InvalidArgument: there is one.
absl::Status RefuseForeignMembers(const v1::Manifest& manifest);

// For each logit of `wanted`, the place of its prediction among those of a model with head `own`.
// Several heads go by name. InvalidArgument: they differ in kind, classes or quantiles.
absl::StatusOr<std::vector<size_t>> MatchHeads(const v1::Head& own, const v1::Head& wanted);

// How many rows to encode together: enough to pay for bringing each member into cache, but fewer if
// their features and these logits would take much memory.
size_t RowsAtOnce(const Predictor& predictor, size_t logits);

// A trained ensemble, ready to predict. It is immutable, so threads may share one.
//
//   ASSIGN_OR_RETURN(Model model, Model::Read("model.accrete"));
//   ASSIGN_OR_RETURN(TextTable text, ReadTable({"rows.csv"}, model.columns()));
//   ASSIGN_OR_RETURN(Table table, model.Convert(text, RowRange(0, text.rows())));
//   Matrix<double> predictions = model.Predict(table);
class Model {
 public:
  // How many models may lie within each other.
  static constexpr int kDeepest = 32;

  // `depth` is how many it lies within.
  // InvalidArgument: a member is damaged or foreign, or that is too deep.
  static absl::StatusOr<Model> Load(const ModelFile& file, int depth = 0);
  // For a caller that gives each converted table the foreign members' predictions.
  static absl::StatusOr<Model> LoadWithForeignMembers(const ModelFile& file, int depth = 0);
  // Maps the file, and runs its nets and trees from where they lie.
  static absl::StatusOr<Model> Read(const std::string& path);

  const v1::Schema& schema() const { return schema_; }
  // Those that new rows need.
  std::vector<std::string> columns() const;
  const v1::Head& head() const { return head_; }

  // Applies the schema, as ApplySchema does, and runs the earlier models that are members.
  absl::StatusOr<Table> Convert(const TextTable& text, Rows rows,
                                std::vector<std::string>* notes = nullptr) const;
  // A row's answer does not depend on the other rows.
  Matrix<double> Logits(const Table& table) const;
  // For each row and head, one number or one for each class, tag or quantile; or what
  // responder.h says of a head without labels.
  Matrix<double> Predict(const Table& table) const;

  // As a member of a model with that head: a prediction for each of its logits.
  // InvalidArgument: the heads differ in kind, classes or quantiles, or the rows do not fit.
  absl::StatusOr<Matrix<double>> PredictFor(const v1::Head& head, const TextTable& text,
                                            Rows rows) const;

  // Its parts, for those that translate or explain it.
  const Predictor& predictor() const { return predictor_; }
  const Responder& responder() const { return responder_; }
  // For each of the predictor's models and each head, a fold's share of the member's weights.
  const std::vector<std::vector<std::vector<double>>>& weights() const { return weights_; }
  const std::vector<double>& biases() const { return biases_; }
  bool weighs_last_layers() const { return weighs_last_layers_; }
  // By builder.
  const std::map<std::string, std::shared_ptr<const Model>>& earlier() const { return earlier_; }
  // Adds what one of the predictor's models gives these rows, under its weights.
  void AddLogits(size_t model, const Predictor::Encoded& rows, Matrix<double>& sum) const;

 private:
  Model(const v1::Manifest& manifest, Responder responder);

  absl::Status AddFold(const Blob& fold, const v1::Manifest::Member& member, int folds);
  absl::Status AddBiases(const v1::Manifest& manifest);
  Matrix<double> Logits(const Table& table, Rows rows) const;
  // Gives `take` each row's logits, from several threads.
  template <typename Take>
  void ForEachRow(const Table& table, const Take& take) const;

  v1::Schema schema_;
  v1::Head head_;
  std::vector<Slice> logits_;  // By head.
  bool weighs_last_layers_;
  Predictor predictor_;
  Responder responder_;
  std::vector<std::vector<std::vector<double>>> weights_;
  std::vector<double> biases_;  // For each logit.
  std::map<std::string, std::shared_ptr<const Model>> earlier_;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_MODEL_H_
