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
#include "table/read/csv.h"
#include "table/schema/prepare.h"

namespace accrete::cli {
namespace {

absl::StatusOr<v1::JobSpec> ReadSpec(const SearchFlags& flags) {
  v1::JobSpec spec;
  if (flags.spec) {
    ASSIGN_OR_RETURN(const Blob file, ReadFile(*flags.spec));
    ASSIGN_OR_RETURN(spec, At(*flags.spec, ParseSpec(std::string(file.bytes()))));
  }
  if (flags.label) spec.set_label(*flags.label);
  if (v1::Head::Kind kind{};
      flags.task && v1::Head::Kind_Parse(absl::AsciiStrToUpper(*flags.task), &kind)) {
    spec.set_task(kind);
  }
  if (flags.weight) spec.set_weight(*flags.weight);
  if (!flags.ignore.empty())
    spec.mutable_ignore()->Assign(flags.ignore.begin(), flags.ignore.end());
  if (flags.time) spec.set_time(*flags.time);
  if (flags.iterations) spec.set_iterations(*flags.iterations);
  if (flags.seed) spec.set_seed(*flags.seed);
  return ResolveSpec(std::move(spec));
}

}  // namespace

absl::StatusOr<SearchRequest> ReadSearchRequest(const SearchFlags& flags) {
  ASSIGN_OR_RETURN(v1::JobSpec spec, ReadSpec(flags));
  ASSIGN_OR_RETURN(const TextTable text, ReadCsv(flags.table));
  ASSIGN_OR_RETURN(PreparedDataset prepared, At(flags.table, PrepareDataset(text, spec)));
  const Dataset& dataset = prepared.dataset;
  Note(absl::StrCat("Read ", Count(dataset.table.rows, "row"), " with the ",
                    DescribeHead(dataset.head), ".\n",
                    absl::StripTrailingAsciiWhitespace(DescribeColumnTypes(dataset.schema))));
  for (const std::string& note : prepared.notes) Note(note);
  return SearchRequest{std::move(spec), std::move(prepared.dataset)};
}

}  // namespace accrete::cli
