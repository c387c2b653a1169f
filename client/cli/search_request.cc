#include "client/cli/search_request.h"

#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/terminal.h"
#include "ensemble/model/model.h"
#include "proto/spec/parse.h"
#include "proto/spec/resolve.h"
#include "table/prepare/prepare.h"
#include "table/read/read.h"

namespace accrete::cli {
namespace {

constexpr size_t kLargestSpec = 4'000'000;

absl::StatusOr<v1::JobSpec> ReadSpec(const SearchFlags& flags) {
  v1::JobSpec spec;
  if (flags.spec) {
    ASSIGN_OR_RETURN(const Blob file, ReadFile(*flags.spec, kLargestSpec));
    ASSIGN_OR_RETURN(spec, At(*flags.spec, ParseSpec(std::string(file.bytes()))));
  }
  if (flags.label) spec.set_label(*flags.label);
  if (v1::Head::Kind kind{};
      flags.task && v1::Head::Kind_Parse(absl::AsciiStrToUpper(*flags.task), &kind)) {
    spec.set_task(kind);
  }
  if (flags.weight) spec.set_weight(*flags.weight);
  if (flags.group) spec.set_group(*flags.group);
  if (flags.order_by) spec.set_order_by(*flags.order_by);
  if (flags.order_gap) spec.set_order_gap(*flags.order_gap);
  for (const std::string& column : flags.ignore) spec.add_ignore(column);
  if (flags.time) spec.set_time(*flags.time);
  if (flags.max_size) spec.set_max_size(*flags.max_size);
  if (flags.max_latency) spec.set_max_latency(*flags.max_latency);
  if (flags.iterations) spec.set_iterations(*flags.iterations);
  if (flags.seed) spec.set_seed(*flags.seed);
  return ResolveSpec(std::move(spec));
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

absl::StatusOr<PoolFiles> ReadPoolFiles(const v1::JobSpec& spec, const TextTable& text) {
  PoolFiles files;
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

}  // namespace

absl::StatusOr<SearchRequest> ReadSearchRequest(const SearchFlags& flags) {
  ASSIGN_OR_RETURN(v1::JobSpec spec, ReadSpec(flags));
  ASSIGN_OR_RETURN(const TextTable text, ReadTable(flags.tables, LabelColumns(spec)));
  std::optional<TextTable> validation;
  if (flags.validation) {
    ASSIGN_OR_RETURN(validation, ReadTableLike(*flags.validation, text));
  }
  ASSIGN_OR_RETURN(const PoolFiles files, ReadPoolFiles(spec, text));
  ASSIGN_OR_RETURN(PreparedDataset prepared,
                   PrepareDataset(text, spec, validation ? &*validation : nullptr, files));
  const Dataset& dataset = prepared.dataset;
  Note(absl::StrCat("Read ", Count(dataset.table.rows, "row"), " with the ",
                    DescribeHead(dataset.head),
                    spec.heads().empty() && spec.task() == v1::Head::AUTO
                        ? "; the task is inferred, and --task overrides it"
                        : "",
                    ".\n", DescribeColumnTypes(dataset.schema), "Validating on ",
                    DescribeSplit(dataset.split), "."));
  NoteAll(prepared.notes);
  SearchRequest request{std::move(spec), std::move(prepared.dataset)};
  for (const v1::Builder& builder : request.spec.generator().pool().builders()) {
    if (builder.has_file()) request.own_tables.push_back(builder.file());
  }
  return request;
}

}  // namespace accrete::cli
