#include "client/cli/search_request.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/terminal.h"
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

}  // namespace

absl::StatusOr<SearchRequest> ReadSearchRequest(const SearchFlags& flags) {
  ASSIGN_OR_RETURN(v1::JobSpec spec, ReadSpec(flags));
  ASSIGN_OR_RETURN(const TextTable text, ReadTable(flags.tables, {spec.label()}));
  std::optional<TextTable> validation;
  if (flags.validation) {
    ASSIGN_OR_RETURN(validation, ReadTable({*flags.validation}, text.names));
    RETURN_IF_ERROR(validation->AddUnusedKeys(text.names));
  }
  ASSIGN_OR_RETURN(PreparedDataset prepared,
                   PrepareDataset(text, spec, validation ? &*validation : nullptr));
  const Dataset& dataset = prepared.dataset;
  Note(absl::StrCat(
      "Read ", Count(dataset.table.rows, "row"), " with the ", DescribeHead(dataset.head),
      spec.task() == v1::Head::AUTO ? "; the task is inferred, and --task overrides it" : "", ".\n",
      DescribeColumnTypes(dataset.schema), "Validating on ", DescribeSplit(dataset.split), "."));
  NoteAll(prepared.notes);
  return SearchRequest{std::move(spec), std::move(prepared.dataset)};
}

}  // namespace accrete::cli
