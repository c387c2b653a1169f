#include "ensemble/onnx/export.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/answers.h"
#include "ensemble/onnx/columns.h"
#include "ensemble/onnx/features.h"
#include "ensemble/onnx/forest.h"
#include "ensemble/onnx/heads.h"
#include "ensemble/onnx/net.h"
#include "table/fields.h"
#include "table/schema/columns.h"
#include "table/tensor.h"

namespace accrete {
namespace {

using to_onnx::Doubles;
using to_onnx::Tensor;

// The places of the columns that some feature reads.
std::set<int> ColumnsInUse(const v1::Schema& schema,
                           const std::vector<const v1::Feature*>& features) {
  const std::vector<Field> fields = FieldsOf(schema);
  std::set<int> columns;
  for (const v1::Feature* feature : features) {
    columns.insert(fields[feature->field()].column);
    if (feature->has_cross()) columns.insert(fields[feature->cross().other_field()].column);
    for (const v1::Feature::Arithmetic::Step& step : feature->arithmetic().steps())
      columns.insert(fields[step.field()].column);
  }
  return columns;
}

// Without tensors a net has no grids, and so only the layers that AddNet knows.
absl::Status RefuseTensors(const Model& model) {
  if (HasPartWithoutLabels(model.head())) {
    return BadInput(
        "the export has no reconstruction or next-step heads; run this model with `accrete serve`, "
        "or fit again without such a head");
  }
  std::vector<std::string> refused;
  for (const v1::Column& column : model.schema().columns()) {
    if (IsTensor(column.type())) refused.push_back(Quote(column.name()));
  }
  if (refused.empty()) return absl::OkStatus();
  return BadInput("the export has no vector, sequence or image columns, such as ",
                  absl::StrJoin(refused, ", "),
                  "; run this model with `accrete serve`, or fit again with --ignore for each");
}

absl::Status CheckColumns(const v1::Schema& schema, const std::set<int>& places) {
  std::vector<std::string> refused;
  for (const int place : places) {
    const v1::Column& column = schema.columns(place);
    if (!column.predicted_by().empty()) {
      return BadInput("ONNX cannot express the member ", Quote(column.predicted_by()),
                      ", which is a model of its own; fit without it");
    }
    if (column.type() == v1::Column::DATE) refused.push_back(Quote(column.name()) + " (dates)");
    if (column.type() == v1::Column::TEXT) refused.push_back(Quote(column.name()) + " (text)");
  }
  if (refused.empty()) return absl::OkStatus();
  return BadInput("ONNX cannot express how accrete reads ", absl::StrJoin(refused, ", "),
                  "; fit again with --ignore for each, or with `type: category` for it in a spec, "
                  "or run this model with `accrete serve`");
}

// What a fold adds to one head's logits.
Tensor Weigh(const Tensor& input, Slice slice, const Doubles& weights, bool is_matrix) {
  const auto width = static_cast<int64_t>(slice.size);
  const Tensor own = input.Columns(static_cast<int64_t>(slice.first), width);
  if (!is_matrix) return own * input.graph->Constant(weights);
  return own.Op("MatMul", {input.graph->Constant(weights, {width, std::ssize(weights) / width})});
}

Tensor AddFold(const Model& model, size_t fold, const Tensor& features) {
  const FoldModel& own = model.predictor().ModelOf(fold);
  const std::vector<int>& places = model.predictor().PlacesOf(fold);
  const Net* net = std::get_if<Net>(&own.family);
  const Tensor outputs = net != nullptr ? AddNet(*net, features, places)
                                        : AddForest(std::get<Forest>(own.family), features, places,
                                                    LogitWidth(model.head()));
  return AddLink(own.link, model.head(), outputs.As(to_onnx::Type::kDouble));
}

// By head.
std::vector<Tensor> AddLogits(const Model& model, const Tensor& features) {
  // The biases alone must still give a row for each example.
  const Tensor shape = features.Columns(0, 1).Op("Shape");
  std::vector<Tensor> logits;
  for (const HeadPart& part : PartsOf(model.head())) {
    const std::span<const double> biases = part.logits.Of(std::span(model.biases()));
    logits.push_back(features.graph->Constant(to_onnx::ToDoubles(biases)).Op("Expand", {shape}));
  }
  for (size_t fold = 0; fold < model.weights().size(); ++fold) {
    const Tensor outputs = AddFold(model, fold, features);
    for (size_t head = 0; head < logits.size(); ++head) {
      logits[head] = logits[head] + Weigh(outputs, model.predictor().SlicesOf(fold)[head],
                                          model.weights()[fold][head], model.weighs_last_layers());
    }
  }
  return logits;
}

}  // namespace

absl::StatusOr<OnnxFile> ExportOnnx(const Model& model) {
  RETURN_IF_ERROR(RefuseTensors(model));
  std::vector<const v1::Feature*> features;
  for (const SharedFeatures::Entry& entry : model.predictor().features().entries())
    features.push_back(&entry.encoder.feature());
  const std::set<int> used = ColumnsInUse(model.schema(), features);
  RETURN_IF_ERROR(CheckColumns(model.schema(), used));
  if (ColumnNames(model.schema()).empty())
    return BadInput("the model reads no column, and an ONNX graph needs one; fit it on more rows");

  to_onnx::Graph graph(model.columns());
  const std::vector<Tensor> logits =
      AddLogits(model, AddFeatures(features, AddColumns(model.schema(), graph)));
  const std::vector<HeadPart> heads = PartsOf(model.head());
  for (size_t head = 0; head < heads.size(); ++head)
    AddHead(heads[head].head, logits[head], AnswerPrefix(heads, head));

  OnnxFile file;
  ASSIGN_OR_RETURN(file.bytes, graph.Serialize());
  for (const int place : used) {
    const v1::Column& column = model.schema().columns(place);
    if (!to_onnx::HasKindsOfGap(column)) continue;
    file.notes.push_back(absl::StrCat("The model tells the kinds of gap in ", Quote(column.name()),
                                      " apart. In ONNX, every NaN there is an empty cell."));
  }
  return file;
}

}  // namespace accrete
