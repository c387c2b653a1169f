#include "ensemble/report/describe_fit.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "ensemble/model/model_file.h"
#include "table/heads.h"
#include "table/tensor.h"

namespace accrete {

std::string DescribeType(const v1::Column& column) {
  std::string type = absl::AsciiStrToLower(v1::Column::Type_Name(column.type()));
  if (column.type() == v1::Column::NUMBER && !column.categories().empty() &&
      column.monotone() == v1::Column::FREE)
    type += " and category";
  if (column.type() == v1::Column::SEQUENCE && column.shape_size() == 2) {
    absl::StrAppend(&type, " of up to ", Count(column.shape(0), "step"),
                    column.shape(1) > 1 ? " × " + Count(column.shape(1), "channel") : "");
  } else if (!column.shape().empty()) {
    absl::StrAppend(&type, " of ", absl::StrJoin(column.shape(), " × "));
  }
  if (column.is_reserved()) type = column.is_unused() ? "unused prediction" : "prediction";
  if (!column.number_format().unit().empty()) type += " in " + column.number_format().unit();
  if (column.date_order() == v1::Column::DAY_FIRST) type += ", day first";
  if (column.date_order() == v1::Column::MONTH_FIRST) type += ", month first";
  if (column.monotone() != v1::Column::FREE)
    type += ", " + absl::AsciiStrToLower(v1::Column::Direction_Name(column.monotone()));
  return type;
}

std::string DescribeSplit(const v1::Split& split, const v1::Head& head) {
  const std::string rows = Count(split.held_out_rows(), "row");
  switch (split.kind()) {
    case v1::Split::GROUPS:
      return absl::StrCat(Count(split.folds(), "fold"), " of whole ", Quote(split.column()),
                          " groups");
    case v1::Split::FORWARD:
      return absl::StrCat("the latest ", rows, " by ", Quote(split.column()),
                          ", after training on ", split.training_rows(), " earlier ones");
    case v1::Split::HOLD_OUT:
      return absl::StrCat(
          "a hold-out of ", rows,
          split.column().empty() ? "" : " in whole " + Quote(split.column()) + " groups");
    case v1::Split::NONE:
      return absl::StrCat("the same ", rows, " that it was trained on");
    case v1::Split::VALIDATION_FILE:
      return absl::StrCat("the ", rows, " of the validation file");
    default:
      return Count(split.folds(), HasLabels(head) ? "stratified fold" : "random fold");
  }
}

std::string DescribeRefit(const v1::Manifest& manifest) {
  const v1::Split::Kind kind = manifest.split().kind();
  if ((kind != v1::Split::FORWARD && kind != v1::Split::HOLD_OUT) || manifest.members().empty())
    return "";
  if (manifest.weighs_last_layers()) return "Matrix weights allow no refit on those rows.\n";
  if (kind == v1::Split::HOLD_OUT && HasImagesOrSequences(manifest.schema())) return "";
  double refitted = 0;
  double total = 0;
  const v1::CandidateReport& winner = *Winner(*manifest.iterations().rbegin());
  const std::map<std::string, v1::SubnetworkReport> reports = ReportsByName(manifest);
  for (int i = 0; i < std::min(manifest.members_size(), winner.members_size()); ++i) {
    const auto report = reports.find(manifest.members(i).name());
    if (report != reports.end() && report->second.builder().has_predictions()) continue;
    total += std::abs(winner.members(i).weight());
    refitted += manifest.members(i).refitted() ? std::abs(winner.members(i).weight()) : 0;
  }
  if (total == 0) return "";
  if (refitted == total) return "The members were then trained again, with those rows too.\n";
  if (refitted == 0) return "The limits left no room to train the members on those rows too.\n";
  return absl::StrFormat(
      "Members with %.0f%% of the weight were then trained again, with those rows too.\n",
      100 * refitted / total);
}

std::map<std::string, v1::SubnetworkReport> ReportsByName(const v1::Manifest& manifest) {
  std::map<std::string, v1::SubnetworkReport> reports;
  for (const v1::IterationReport& iteration : manifest.iterations()) {
    for (const v1::SubnetworkReport& report : iteration.subnetworks())
      reports[report.name()] = report;
  }
  return reports;
}

}  // namespace accrete
