#include "ensemble/report/report.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "ensemble/model/model_file.h"
#include "ensemble/report/describe_fit.h"
#include "ensemble/report/describe_goal.h"
#include "ensemble/report/growth.h"
#include "ensemble/report/page.h"
#include "ensemble/report/spec_text.h"
#include "google/protobuf/util/json_util.h"
#include "proto/spec/metric.h"
#include "proto/spec/resolve.h"
#include "table/heads.h"
#include "table/schema/typical.h"

// web/types.d.ts has the types of all the JSON here.

namespace accrete {

namespace embedded {
extern const char* const kReportScript;
extern const char* const kReportStyle;
}  // namespace embedded

namespace {

using Json = nlohmann::json;
using Reports = std::map<std::string, v1::SubnetworkReport>;

constexpr int kMostCategories = 4;

// With the field names of the .proto files.
Json MessageJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(message, &text, options).ok()) return nullptr;
  Json parsed = Json::parse(text, /*cb=*/nullptr, /*allow_exceptions=*/false);
  return parsed.is_discarded() ? Json() : parsed;
}

const v1::Score* FindScore(const v1::Evaluation& evaluation, const v1::Score& like) {
  const auto found = std::ranges::find_if(evaluation.scores(), [&](const v1::Score& score) {
    return score.head() == like.head() && score.metric() == like.metric();
  });
  return found == evaluation.scores().end() ? nullptr : &*found;
}

// By the metric of `headline`. Null if no member has a score for it.
const v1::SubnetworkReport* FindBestMember(const v1::CandidateReport& winner,
                                           const Reports& reports, const v1::Score& headline) {
  const double sign = HigherIsBetter(headline.metric()) ? -1 : 1;
  const v1::SubnetworkReport* best = nullptr;
  double lowest = HUGE_VAL;
  for (const v1::CandidateReport::Member& member : winner.members()) {
    const auto report = reports.find(member.name());
    if (report == reports.end()) continue;
    const v1::Score* score = FindScore(report->second.evaluation(), headline);
    if (score != nullptr && sign * score->value() < lowest) {
      lowest = sign * score->value();
      best = &report->second;
    }
  }
  return best;
}

Json ScoreJson(const v1::Score* score) { return score == nullptr ? Json() : MessageJson(*score); }

Json HeadJson(const v1::Head& head, const v1::CandidateReport& winner, const Reports& reports,
              const v1::Review& review) {
  const v1::SubnetworkReport* best = nullptr;
  Json metrics = Json::array();
  for (const v1::Score& score : winner.evaluation().scores()) {
    if (score.head() != head.name()) continue;
    if (metrics.empty()) best = FindBestMember(winner, reports, score);
    metrics.push_back(
        {{"ensemble", ScoreJson(&score)},
         {"member", ScoreJson(best == nullptr ? nullptr : FindScore(best->evaluation(), score))},
         {"file", ScoreJson(FindScore(review.evaluation(), score))},
         {"higher_is_better", HigherIsBetter(score.metric())}});
  }
  const auto reviewed = std::ranges::find(review.heads(), head.name(), &v1::HeadReview::head);
  const bool has_event = head.kind() == v1::Head::BINARY && head.classes_size() == 2;
  return {{"name", head.name()},
          {"column", LabelColumnOf(head)},
          {"kind", absl::AsciiStrToLower(v1::Head::Kind_Name(head.kind()))},
          {"classes", head.classes_size()},
          {"event", has_event ? head.classes(1) : ""},
          {"levels", head.levels()},
          {"best_member", best == nullptr ? "" : best->name()},
          {"metrics", std::move(metrics)},
          {"review", reviewed == review.heads().end() ? Json() : MessageJson(*reviewed)}};
}

Json ColumnJson(const v1::Column& column) {
  const v1::Profile& profile = column.profile();
  Json commonest = Json::array();
  for (const int code : CommonCategories(column, kMostCategories))
    commonest.push_back(
        {{"name", column.categories(code)}, {"share", profile.category_shares(code)}});
  const auto& quantiles = profile.quantiles();
  const bool is_model = !column.predicted_by().empty();
  return {{"name", is_model ? column.predicted_by() : column.name()},
          {"is_model", is_model},
          {"type", DescribeType(column)},
          {"is_date", column.type() == v1::Column::DATE},
          {"gap_share", profile.rows() > 0 ? Json(profile.gap_share()) : Json()},
          {"range", quantiles.empty() ? Json() : Json{quantiles[0], *quantiles.rbegin()}},
          {"categories", column.type() == v1::Column::TEXT ? 0 : column.categories_size()},
          {"commonest", std::move(commonest)}};
}

Json ImportanceJson(const v1::Review& review) {
  Json columns = Json::array();
  for (const v1::Importance& importance : review.importances())
    columns.push_back(MessageJson(importance));
  return {
      {"columns", std::move(columns)}, {"rows", review.shuffled_rows()}, {"loss", review.loss()}};
}

Json Lines(const std::string& text) {
  return std::vector<std::string>(absl::StrSplit(text, '\n', absl::SkipEmpty()));
}

// The sentences need a manifest that `is_whole`, with sound heads and a winner.
Json ValidationJson(const v1::Manifest& manifest, bool is_whole) {
  const v1::Split& split = manifest.split();
  return {{"kind", absl::AsciiStrToLower(v1::Split::Kind_Name(split.kind()))},
          {"split", DescribeSplit(split, is_whole ? JoinHeads(manifest.heads()) : v1::Head())},
          {"training_rows", split.training_rows()},
          {"held_out_rows", split.held_out_rows()},
          {"has_rare_events", split.has_rare_events()},
          {"weight_column", manifest.heads().empty() ? "" : manifest.heads(0).weight_column()},
          {"refit", Lines(is_whole ? DescribeRefit(manifest) : "")},
          {"goal", Lines(is_whole ? DescribeGoal(manifest) : "")}};
}

Json SpecJson(const v1::JobSpec& spec) {
  return {{"text", WriteSpec(spec)},
          {"has_time_limit", spec.has_time()},
          {"iteration_limit", spec.has_iterations() ? Json(spec.iterations()) : Json()},
          {"has_user_code", HasUserCode(spec)},
          {"is_replicated", ReplicationOf(spec) != nullptr}};
}

}  // namespace

std::string RenderReport(const v1::Manifest& manifest, const std::string& model_name,
                         const std::string& rows_name) {
  const v1::CandidateReport* found =
      manifest.iterations().empty() ? nullptr : Winner(*manifest.iterations().rbegin());
  const v1::CandidateReport& winner =
      found == nullptr ? v1::CandidateReport::default_instance() : *found;
  Json data = {{"model_name", model_name},
               {"rows_name", rows_name},
               {"heads", Json::array()},
               {"validation",
                ValidationJson(manifest, found != nullptr && CheckHeads(manifest.heads()).ok())},
               {"iterations", Json::array()},
               {"ensemble", EnsembleJson(winner)},
               {"importance", ImportanceJson(manifest.review())},
               {"columns", Json::array()},
               {"spec", SpecJson(manifest.spec())}};
  const Reports reports = ReportsByName(manifest);
  for (const v1::Head& head : manifest.heads())
    data["heads"].push_back(HeadJson(head, winner, reports, manifest.review()));
  for (const v1::IterationReport& iteration : manifest.iterations())
    data["iterations"].push_back(IterationJson(iteration));
  // An earlier model has a column for each logit, and is listed once.
  for (std::set<std::string> models; const v1::Column& column : manifest.schema().columns()) {
    if (column.predicted_by().empty() || models.insert(column.predicted_by()).second)
      data["columns"].push_back(ColumnJson(column));
  }
  return AssemblePage({.style = embedded::kReportStyle, .script = embedded::kReportScript}, data);
}

}  // namespace accrete
