#include "tests/fuzz/targets.h"

#include <cstdlib>
#include <string>
#include <utility>

#include "base/checksum.h"
#include "ensemble/model/model.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "table/encode/net_inputs.h"
#include "table/encode/shared_features.h"
#include "table/encode/tree_inputs.h"
#include "table/prepare/prepare.h"
#include "table/read/read.h"
#include "table/schema/columns.h"
#include "table/tensor.h"

namespace accrete {
namespace {

void Require(bool promise) {
  if (!promise) std::abort();
}

std::string WithChecksum(const std::string& bytes) {
  const uint32_t checksum = MaskedChecksum(bytes);
  return bytes + std::string(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

bool LearnTensors(std::string bytes) {
  const absl::StatusOr<TextTable> text = ParseTable(Blob::Own(std::move(bytes)), "input", {});
  if (!text.ok()) return false;
  const std::vector<Row> rows = RowRange(0, text->rows());
  bool has_tensors = false;
  for (size_t place = 0; place < text->names.size(); ++place) {
    const absl::StatusOr<LearnedColumn> learned = LearnColumn({*text, place, rows}, {});
    if (!learned.ok() || !IsTensor(learned->column.type())) continue;
    has_tensors = true;
    Require(HasSoundShape(learned->column));
    const Table table{rows.size(), learned->fields};
    for (const Row row : rows) {
      Require(TensorCell::AreSound(table.Tokens(0, row)));
      Require(Suits(TensorCell::Of(table.Tokens(0, row)), GridOf(learned->column)));
    }
  }
  return has_tensors;
}

std::string AsRecord(absl::string_view bytes) {
  const uint64_t size = bytes.size();
  return WithChecksum({reinterpret_cast<const char*>(&size), sizeof size}) +
         WithChecksum(std::string(bytes));
}

}  // namespace

bool FuzzTensors(absl::string_view bytes) {
  return LearnTensors(std::string(bytes)) || LearnTensors(AsRecord(bytes));
}

bool FuzzTable(absl::string_view bytes) {
  const absl::StatusOr<TextTable> text = ParseTable(Blob::Own(std::string(bytes)), "input", {"y"});
  if (!text.ok()) return false;
  v1::JobSpec spec;
  spec.set_label("y");
  const absl::StatusOr<PreparedDataset> prepared = PrepareDataset(*text, spec);
  if (!prepared.ok()) return false;
  // What a client prepares, a coordinator must accept and a worker must be able to encode.
  const absl::StatusOr<Dataset> dataset = UnpackDataset(PackDataset(prepared->dataset));
  Require(dataset.ok());
  const std::vector<Row> rows = dataset->folds.Training(0);
  FeatureStore store(*dataset);
  for (const FeatureList& features :
       {FitNetInputs(store, rows, {2, false}).features,
        FitNetInputs(store, rows, {2, true}).features, FitTreeInputs(store, rows, {8, 2})}) {
    Require(features.Gather(dataset->table, rows).rows() == rows.size());
    Require(SharedFeatures(dataset->schema).Add(features.Serialize()).ok());
  }
  return ApplySchema(dataset->schema, *text, RowRange(0, text->rows())).ok();
}

bool FuzzSpec(absl::string_view bytes) {
  absl::StatusOr<v1::JobSpec> spec = ParseSpec(std::string(bytes));
  if (!spec.ok()) return false;
  if (!spec->has_label() && spec->heads().empty()) spec->set_label("y");
  spec = ResolveSpec(*spec);
  // The coordinator resolves again what the client has resolved.
  Require(!spec.ok() || ResolveSpec(*spec).ok());
  return spec.ok();
}

bool FuzzModel(absl::string_view bytes) {
  const std::string body(bytes.substr(0, bytes.size() - std::min<size_t>(bytes.size(), 64)));
  const absl::StatusOr<ModelFile> file = UnpackModel(Blob::Own(body + Hash(body)));
  if (!file.ok()) return false;
  const absl::StatusOr<Model> model = Model::Load(*file);
  if (!model.ok()) return false;
  TextTable text{.names = model->columns(), .lines = {2, 3}};
  for (const std::string& name : text.names) {
    const auto& known = model->schema().columns();
    const auto found = std::ranges::find(known, name, &v1::Column::name);
    const v1::Column& column = found == known.end() ? v1::Column::default_instance() : *found;
    text.columns.emplace_back().Append(column.type() == v1::Column::DATE ? "2021-03-04" : "1");
    text.columns.back().Append(column.categories().empty() ? "" : column.categories(0));
  }
  const absl::StatusOr<Table> table = model->Convert(text, RowRange(0, 2));
  return table.ok() && model->Predict(*table).rows() == 2;
}

}  // namespace accrete
