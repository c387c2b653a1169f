#include "client/cli/transfer.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/terminal.h"
#include "subnetworks/training/estimates.h"
#include "table/schema/columns.h"
#include "table/schema/labels.h"
#include "table/tensor.h"

namespace accrete::cli {
namespace {

constexpr const char* kFlag = "--featurizer";

// Files of arrays have no names for their columns, or each format has its own. So if a featurizer
// reads one tensor column and a table has one, those belong together.
std::optional<size_t> FindLoneTensor(const v1::Schema& schema, const TextTable& text) {
  if (schema.columns_size() != 1 || !IsTensor(schema.columns(0).type())) return {};
  std::vector<size_t> places;
  for (size_t place = 0; place < text.names.size(); ++place) {
    if (text.HasWords(place)) places.push_back(place);
  }
  return places.size() == 1 ? std::optional(places.front()) : std::nullopt;
}

absl::StatusOr<std::vector<size_t>> FindColumns(const v1::Schema& schema, TextTable& text) {
  const std::vector<std::string> wanted = ColumnNames(schema);
  if (const std::optional<size_t> lone = FindLoneTensor(schema, text);
      lone && !text.Match(wanted).ok())
    return std::vector{*lone};
  RETURN_IF_ERROR(text.AddUnusedKeys(wanted));
  return text.Match(wanted);
}

absl::Status CheckGiven(const v1::ColumnSpec& given, const v1::Column& column) {
  if ((!given.has_type() || given.type() == column.type()) &&
      (given.shape().empty() || std::ranges::equal(given.shape(), column.shape())))
    return absl::OkStatus();
  return BadInput(kFlag, ": it reads ", Quote(column.name()),
                  " as its own model did, but the spec gives that column another type or shape; "
                  "take those out");
}

}  // namespace

absl::StatusOr<Transfer> Transfer::Read(const v1::FeaturizerSpec& spec, const std::string& path) {
  if (path.empty())
    return BadInput("the featurizer has no model to come from; name one with ", kFlag);
  ASSIGN_OR_RETURN(const ModelFile file, At(kFlag, ReadModelFile(path)));
  ASSIGN_OR_RETURN(Featurizer featurizer, At(kFlag, At(spec.model(), Featurizer::Cut(file, spec))));
  return Transfer(spec, std::move(featurizer));
}

absl::StatusOr<v1::Schema> Transfer::Align(TextTable& text, const v1::JobSpec& spec) {
  const absl::StatusOr<std::vector<size_t>> places = FindColumns(featurizer_.schema(), text);
  if (!places.ok()) {
    return BadInput(places.status().message(), ". The featurizer from ", spec_.model(),
                    " reads it: add it, or choose a layer that does not");
  }
  for (int place = 0; place < std::ssize(*places); ++place) {
    const std::string& name = text.names[(*places)[place]];
    featurizer_.RenameColumn(place, name);
    RETURN_IF_ERROR(CheckGiven(SpecOf(spec, name), featurizer_.schema().columns(place)));
  }
  return featurizer_.schema();
}

v1::Cost Transfer::cost() const { return CostOfFeaturizer(featurizer_.Outline(spec_.fine_tune())); }

absl::Status Transfer::AddTo(Dataset& dataset) const {
  ASSIGN_OR_RETURN(dataset.featurizer,
                   At(kFlag, featurizer_.PackFor(dataset.schema, spec_.fine_tune())));
  dataset.featurizer_outline = featurizer_.Outline(spec_.fine_tune());
  Note(absl::StrCat(
      "Starting from the layer ", Quote(featurizer_.layer()), " of ", Quote(featurizer_.member()),
      " in ", spec_.model(), spec_.fine_tune() ? ", to be fine-tuned" : ", frozen", ". It gives ",
      Count(featurizer_.width(), "value"), " from ", DescribeColumnNames(featurizer_.schema()),
      ".\nWarning: if ", spec_.model(),
      " was trained on any of these rows, the held-out scores will flatter the new model."));
  return absl::OkStatus();
}

}  // namespace accrete::cli
