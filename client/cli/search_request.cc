#include "client/cli/search_request.h"

#include <functional>
#include <memory>
#include <utility>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/like.h"
#include "client/cli/search_spec.h"
#include "client/cli/terminal.h"
#include "client/cli/transfer.h"
#include "ensemble/model/model.h"
#include "ensemble/report/describe_fit.h"
#include "ensemble/report/describe_goal.h"
#include "proto/spec/resolve.h"
#include "table/prepare/prepare.h"
#include "table/read/read.h"

namespace accrete::cli {
namespace {

absl::Status CheckHeldOut(const SearchFlags& flags, const v1::JobSpec& spec) {
  if (flags.validation || (spec.has_folds() && spec.folds() == 0)) {
    return BadInput("--held-out needs training rows that are held out, and with ",
                    flags.validation ? "--validation" : "`folds: 0`", " there are none; keep one");
  }
  if (!WeighsLastLayers(spec)) return absl::OkStatus();
  return BadInput("--held-out needs several folds, and matrix weights need one; keep one");
}

void NoteHowItWasRead(const v1::JobSpec& spec, const PreparedDataset& prepared) {
  const Dataset& dataset = prepared.dataset;
  const bool is_inferred = spec.heads().empty() && HeadsOf(spec).front().task() == v1::Head::AUTO;
  Note(absl::StrCat("Read ", Count(dataset.table.rows, "row"), " with the ",
                    DescribeHead(dataset.head),
                    is_inferred ? "; the task is inferred, and --task overrides it" : "", ".\n",
                    DescribeColumnTypes(dataset.schema), "Validating on ",
                    DescribeSplit(dataset.split, dataset.head), ".",
                    DescribeSampling(dataset.head, dataset.split)));
  NoteAll(prepared.notes);
  if (HasMonotoneColumns(spec) && !Allows(spec, spec.LINEAR) && !Allows(spec, spec.BOOSTED_TREES))
    Note("Warning: extra trees do not see monotone columns, so no member will use those.");
}

absl::StatusOr<TextTable> ReadTableLike(const std::string& path, const TextTable& text) {
  ASSIGN_OR_RETURN(TextTable other, ReadTable({path}, text.names));
  RETURN_IF_ERROR(other.AddUnusedKeys(text.names));
  return other;
}

absl::StatusOr<PoolFiles::EarlierModel> ReadEarlierModel(const std::string& path) {
  ASSIGN_OR_RETURN(const Blob bytes, MapFile(path));
  ASSIGN_OR_RETURN(const ModelFile file, At(path, UnpackModel(bytes)));
  ASSIGN_OR_RETURN(Model model, At(path, Model::Load(file, /*depth=*/1)));
  return PoolFiles::EarlierModel{
      bytes, std::bind_front(&Model::PredictFor, std::make_shared<Model>(std::move(model)))};
}

absl::StatusOr<PoolFiles> ReadPoolFiles(const v1::JobSpec& spec, std::optional<Transfer>& transfer,
                                        TextTable& text) {
  PoolFiles files;
  if (transfer) {
    ASSIGN_OR_RETURN(files.featurized, transfer->Align(text, spec));
    files.featurizer_cost = transfer->cost();
  }
  for (int i = 0; i < spec.generator().pool().builders_size(); ++i) {
    const v1::Builder& builder = spec.generator().pool().builders(i);
    if (builder.has_file()) {
      ASSIGN_OR_RETURN(files.tables[builder.name()],
                       At(PlaceOfBuilder(spec, i), ReadTableLike(builder.file(), text)));
    }
    if (const std::string& path = builder.predictions().model(); !path.empty()) {
      ASSIGN_OR_RETURN(files.models[builder.name()],
                       At(PlaceOfBuilder(spec, i), ReadEarlierModel(path)));
    }
  }
  return files;
}

std::vector<std::string> FilesNamedBy(const v1::JobSpec& spec) {
  std::vector<std::string> files;
  for (const v1::Builder& builder : spec.generator().pool().builders()) {
    if (builder.has_file()) files.push_back(builder.file());
  }
  if (spec.has_featurizer()) files.push_back(spec.featurizer().model());
  return files;
}

}  // namespace

absl::StatusOr<SearchRequest> ReadSearchRequest(const SearchFlags& flags, Caller caller) {
  const bool wants_held_out = caller.wants_held_out;
  std::optional<EarlierFit> earlier;
  if (flags.like) {
    ASSIGN_OR_RETURN(earlier, EarlierFit::Read(*flags.like));
  }
  ASSIGN_OR_RETURN(v1::JobSpec spec, ReadSpec(flags));
  if (earlier) {
    ASSIGN_OR_RETURN(spec, earlier->SpecUnder(spec, flags.validation.has_value(), wants_held_out));
  }
  std::optional<Transfer> transfer;
  if (spec.has_featurizer()) {
    const std::string path = flags.featurizer_copy.value_or(spec.featurizer().model());
    ASSIGN_OR_RETURN(transfer, Transfer::Read(spec.featurizer(), path));
  }
  ASSIGN_OR_RETURN(spec, ResolveSpec(std::move(spec)));
  if (HasUserCode(spec) && (!caller.runs_user_code || flags.validation)) {
    return BadInput(
        "`generator: user`, `user_metrics` and `foreign_members` stand for Python code; leave "
        "them out, or use the Python package");
  }
  if (wants_held_out) RETURN_IF_ERROR(CheckHeldOut(flags, spec));
  ASSIGN_OR_RETURN(TextTable text, ReadTable(flags.tables, LabelColumns(spec)));
  if (earlier) RETURN_IF_ERROR(earlier->Align(text, spec));
  ASSIGN_OR_RETURN(const PoolFiles files, ReadPoolFiles(spec, transfer, text));
  std::optional<TextTable> validation;
  if (flags.validation) {
    ASSIGN_OR_RETURN(validation, ReadTableLike(*flags.validation, text));
  }
  ASSIGN_OR_RETURN(PreparedDataset prepared,
                   PrepareDataset(text, spec, validation ? &*validation : nullptr, files,
                                  {earlier ? &earlier->schema() : nullptr, wants_held_out}));
  // The user's code finds a row's features by its place.
  if (spec.user_metrics() && prepared.rows.size() != text.rows())
    return BadInput("metric_fn needs every row to have a label and some weight; drop the others");
  NoteHowItWasRead(spec, prepared);
  if (transfer) RETURN_IF_ERROR(transfer->AddTo(prepared.dataset));
  if (earlier) Note(earlier->Adapt(prepared.dataset, spec));
  SearchRequest request{
      std::move(spec), std::move(prepared.dataset), {}, text.rows(), std::move(prepared.rows)};
  request.other_files = FilesNamedBy(request.spec);
  return request;
}

}  // namespace accrete::cli
