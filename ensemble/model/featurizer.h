#ifndef ACCRETE_ENSEMBLE_MODEL_FEATURIZER_H_
#define ACCRETE_ENSEMBLE_MODEL_FEATURIZER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/matrix.h"
#include "ensemble/model/model_file.h"
#include "subnetworks/fold_model.h"
#include "table/table.h"

namespace accrete {

// A member that is a net, as far as cutting it goes.
struct NetOutline {
  struct Layer {
    std::string name;
    int width = 0;
  };

  std::string member;
  std::vector<Layer> layers;
  // What its output layer reads. Empty if nothing before that has learned weights.
  std::string default_layer;
};

// The weightiest first. InvalidArgument: one is damaged.
absl::StatusOr<std::vector<NetOutline>> OutlineNets(const ModelFile& file);

// The part of a model's net that one layer needs, from its first fold. Threads may share one.
//
//   ASSIGN_OR_RETURN(Featurizer featurizer, Featurizer::Cut(file, spec));
//   ASSIGN_OR_RETURN(Table table, ApplySchema(featurizer.schema(), text, rows));
//   Matrix<float> values = featurizer.Embed(table, RowRange(0, table.rows));
class Featurizer {
 public:
  // Reads only `layer` and `member` of the spec.
  // InvalidArgument: the model has no such net or layer. The message lists those that it has.
  static absl::StatusOr<Featurizer> Cut(const ModelFile& file, const v1::FeaturizerSpec& spec);

  const std::string& member() const { return member_; }
  const std::string& layer() const { return net_.graph.outputs(0).layer(); }
  // How many values it gives for a row.
  int width() const { return width_; }
  // Only the columns that it reads.
  const v1::Schema& schema() const { return schema_; }
  void RenameColumn(int place, const std::string& name) {
    schema_.mutable_columns(place)->set_name(name);
  }

  // `table` has this schema. A row's values do not depend on the other rows.
  Matrix<float> Embed(const Table& table, Rows rows) const;

  // A packed FoldModel that gives the same values from a table of another schema. Its layers are
  // frozen unless they are to be fine-tuned.
  // InvalidArgument: that lacks one of its columns, reads it otherwise, or hides it from nets.
  absl::StatusOr<Blob> PackFor(const v1::Schema& other, bool fine_tune) const;
  v1::FeaturizerOutline Outline(bool fine_tune) const;

 private:
  struct Runner;

  Featurizer() = default;

  std::string member_;
  v1::Schema schema_;
  std::vector<v1::Feature> features_;
  Net net_;
  int width_ = 0;
  std::shared_ptr<Runner> runner_;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_FEATURIZER_H_
