#include "client/cli/describe.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/cli/terminal.h"
#include "ensemble/model/model_file.h"
#include "ensemble/report/describe_fit.h"
#include "ensemble/report/describe_goal.h"
#include "ensemble/report/describe_recipe.h"
#include "google/protobuf/util/json_util.h"
#include "proto/spec/resolve.h"
#include "table/heads.h"
#include "table/schema/columns.h"

namespace accrete::cli {
namespace {

using Grid = std::vector<std::vector<std::string>>;

std::string Size(uint64_t bytes) {
  const double kilobytes = static_cast<double>(bytes) / 1e3;
  return kilobytes < 1e3 ? absl::StrFormat("%.0f kB", kilobytes)
                         : absl::StrFormat("%.1f MB", kilobytes / 1e3);
}

template <typename Names>
std::string FirstFew(const Names& names, size_t most) {
  const size_t total = names.size();
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (shown.size() < most) shown.push_back(Quote(name));
  }
  if (total > most) shown.push_back(absl::StrCat(total - most, " more"));
  return absl::StrJoin(shown, ", ");
}

std::string Latency(double seconds) {
  return seconds < 1e-3 ? absl::StrFormat("%.0f us", 1e6 * seconds)
                        : absl::StrFormat("%.1f ms", 1e3 * seconds);
}

bool HasHeads(const v1::Evaluation& evaluation) {
  return !evaluation.scores().empty() &&
         evaluation.scores(0).head() != evaluation.scores().rbegin()->head();
}

std::string DescribeScore(const v1::Score& score) {
  return absl::StrCat(score.metric(), " ", DescribeNumber(score.value()));
}

std::string DescribeKind(v1::Head::Kind kind) {
  if (kind == v1::Head::RECONSTRUCTION) return "reconstruction of";
  if (kind == v1::Head::NEXT_STEP) return "next steps of";
  return absl::AsciiStrToLower(v1::Head::Kind_Name(kind)) + " label";
}

}  // namespace

std::string DescribeNumber(double value, int digits) {
  // Prices and counts read better in full than with an exponent.
  const bool large = std::abs(value) >= std::pow(10, digits - 1) && std::abs(value) < 1e12;
  return large ? absl::StrFormat("%.0f", value) : absl::StrFormat("%#.*g", digits, value);
}

std::string DescribeHeadline(const v1::Evaluation& evaluation) {
  if (HasHeads(evaluation)) return "loss " + DescribeNumber(evaluation.loss());
  return evaluation.scores().empty() ? "-" : DescribeScore(evaluation.scores(0));
}

std::string DescribeValue(const v1::Score& score) {
  return DescribeNumber(score.value()) +
         (score.has_standard_error() ? " ± " + DescribeNumber(score.standard_error(), 2) : "");
}

std::string DescribePrior(const v1::Score& score) {
  return score.has_prior() ? "prior " + DescribeNumber(score.prior()) : "";
}

std::string DescribeMetric(const v1::Score& score, bool has_heads) {
  return has_heads ? absl::StrCat(score.head(), ": ", score.metric()) : score.metric();
}

std::string DescribeScores(const v1::Evaluation& evaluation) {
  Grid grid;
  for (const v1::Score& score : evaluation.scores()) {
    grid.push_back(
        {DescribeMetric(score, HasHeads(evaluation)), DescribeValue(score), DescribePrior(score)});
  }
  return Tabulate(grid);
}

std::string DescribeHead(const v1::Head& head) {
  std::string text;
  for (const HeadPart& part : PartsOf(head)) {
    const v1::Head& one = part.head;
    absl::StrAppend(&text, text.empty() ? "" : " and the ", DescribeKind(one.kind()), " ",
                    Quote(LabelColumnOf(one)));
    if (one.kind() == v1::Head::BINARY) {
      absl::StrAppend(&text, " (", Quote(one.classes(1)), " against ", Quote(one.classes(0)), ")");
    } else if (!one.classes().empty()) {
      absl::StrAppend(&text, " (", FirstFew(one.classes(), 6), ")");
    } else if (!one.levels().empty()) {
      absl::StrAppend(&text, " (", absl::StrJoin(one.levels(), ", "), ")");
    }
  }
  if (!head.weight_column().empty())
    absl::StrAppend(&text, ", weighted by ", Quote(head.weight_column()));
  return text;
}

std::string DescribeColumnTypes(const v1::Schema& schema) {
  constexpr size_t kLineWidth = 76;
  std::map<std::string, std::vector<std::string>> lines;
  for (const v1::Column& column : schema.columns()) {
    std::vector<std::string>& own = lines[DescribeType(column)];
    if (own.empty() || own.back().size() + column.name().size() > kLineWidth) own.emplace_back();
    absl::StrAppend(&own.back(), own.back().empty() ? "" : " ", Quote(column.name()));
  }
  constexpr size_t kMostLines = 12;
  Grid grid;
  for (const auto& [type, own] : lines) {
    for (size_t i = 0; i < std::min(own.size(), kMostLines); ++i)
      grid.push_back({i == 0 ? type : "", own[i]});
    if (own.size() > kMostLines) grid.push_back({"", "and more, which `accrete inspect` lists"});
  }
  return Tabulate(grid);
}

std::string DescribeColumnNames(const v1::Schema& schema) {
  return FirstFew(ColumnNames(schema), 4);
}

std::string DescribeSchema(const v1::Schema& schema) {
  Grid grid;
  for (const v1::Column& column : schema.columns()) {
    grid.push_back({column.name(), DescribeType(column), FirstFew(column.categories(), 4)});
  }
  return Tabulate(grid);
}

std::string DescribeEnsemble(const v1::Manifest& manifest) {
  const v1::CandidateReport& winner = *Winner(*manifest.iterations().rbegin());
  std::map<std::string, v1::SubnetworkReport> reports = ReportsByName(manifest);
  std::vector members(winner.members().begin(), winner.members().end());
  std::ranges::stable_sort(members, std::greater(),
                           [](auto& one) { return std::abs(one.weight()); });
  const bool are_norms =
      manifest.heads_size() > 1 || std::ranges::any_of(manifest.members(), [](const auto& member) {
        return member.weights(0).values_size() > 1;
      });
  Grid grid = {{are_norms ? "norm" : "weight", "member", "alone", "recipe"}};
  for (const v1::CandidateReport::Member& member : members) {
    const v1::SubnetworkReport& report = reports[member.name()];
    grid.push_back({absl::StrFormat("%.3f", member.weight()), member.name(),
                    DescribeHeadline(report.evaluation()), DescribeRecipe(report.builder())});
  }
  return absl::StrCat(
      "Ensemble of ", Count(members.size(), "member"), " (", Size(winner.cost().bytes()),
      ", about ", Latency(winner.cost().latency()), " for one row)",
      members.empty() || members.front().weight() == 0
          ? ". None earned any weight, so it predicts the same for every row.\n"
          : ":\n" + Tabulate(grid),
      manifest.split().kind() == v1::Split::NONE ? "Score on " : "Held-out score on ",
      DescribeSplit(manifest.split(), JoinHeads(manifest.heads())), " (± one standard error):\n",
      DescribeScores(winner.evaluation()), DescribeRefit(manifest), DescribeGoal(manifest));
}

std::string DescribeLayers(const std::vector<NetOutline>& nets) {
  constexpr size_t kLineWidth = 72;
  Grid grid;
  for (const NetOutline& net : nets) {
    if (net.default_layer.empty()) continue;
    grid.push_back({net.member, ""});
    for (const auto& [name, width] : net.layers) {
      const std::string entry =
          absl::StrCat(name == net.default_layer ? "*" : "", name, " (", width, ") ");
      if (!grid.back()[1].empty() && grid.back()[1].size() + entry.size() > kLineWidth)
        grid.push_back({"", ""});
      grid.back()[1] += entry;
    }
  }
  if (grid.empty()) return "";
  return "\nLayers, and the values that they give (* marks where `embed` and --featurizer cut):\n" +
         Tabulate(grid);
}

std::string DescribeIteration(const v1::IterationReport& iteration) {
  Grid subnetworks = {{"", "subnetwork", "score", "complexity", "weight", "size", "recipe"}};
  for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
    subnetworks.push_back({report.included() ? "*" : " ", report.name(),
                           DescribeHeadline(report.evaluation()),
                           absl::StrFormat("%.2f", report.builder().complexity()),
                           absl::StrFormat("%.3f", report.weight()), Size(report.cost().bytes()),
                           DescribeRecipe(report.builder()) +
                               (report.failure().empty() ? "" : ": " + report.failure())});
  }
  const bool has_scores =
      std::ranges::any_of(iteration.candidates(), &v1::CandidateReport::has_score);
  Grid candidates = {
      {"", "candidate", "score", has_scores ? "selection" : "objective", "members", "size"}};
  for (const v1::CandidateReport& report : iteration.candidates()) {
    candidates.push_back(
        {report.included() ? "*" : " ", report.name(), DescribeHeadline(report.evaluation()),
         DescribeNumber(has_scores ? report.score() : report.objective()),
         absl::StrCat(report.members_size()), Size(report.cost().bytes()), report.failure()});
  }
  return absl::StrCat("Iteration ", iteration.iteration(),
                      " (* marks the winner and its new members):\n", Tabulate(subnetworks),
                      Tabulate(candidates));
}

std::string DescribeReplay(const v1::Manifest& manifest) {
  // Reports that were trimmed to fit a bound have lost their candidates.
  const auto is_whole = [](const v1::IterationReport& report) { return Winner(report) != nullptr; };
  if (!CanReplay(manifest.spec()) ||
      manifest.iterations().rbegin()->iteration() + 1 != manifest.iterations_size() ||
      !std::ranges::all_of(manifest.iterations(), is_whole)) {
    return "";
  }
  std::vector<int> indices;
  for (const v1::IterationReport& report : manifest.iterations())
    indices.push_back(report.replay_index());
  return absl::StrCat("\nTo train only these winners again, add to the spec:\n  replay: [",
                      absl::StrJoin(indices, ", "), "]\n");
}

std::string SummarizeIteration(const v1::IterationReport& iteration) {
  std::vector<std::string> tried;
  for (const v1::SubnetworkReport& report : iteration.subnetworks()) {
    if (report.skipped()) continue;
    const bool failed = !report.failure().empty() && !report.dropped();
    const char* verdict = failed ? "!" : report.included() ? "+" : "-";
    tried.push_back(verdict + report.builder().name() +
                    (failed ? " (" + report.failure() + ")" : ""));
  }
  const v1::CandidateReport* winner = Winner(iteration);
  const v1::CandidateReport& best =
      winner == nullptr ? v1::CandidateReport::default_instance() : *winner;
  return absl::StrFormat("iteration %-3d %-17s %-11s %s", iteration.iteration(),
                         DescribeHeadline(best.evaluation()), Count(best.members_size(), "member"),
                         Printable(absl::StrJoin(tried, " ")));
}

std::string ToJson(const google::protobuf::Message& message, bool with_defaults) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = with_defaults;
  std::string json;
  // It fails only on types that these messages lack.
  static_cast<void>(google::protobuf::util::MessageToJsonString(message, &json, options));
  return json;
}

}  // namespace accrete::cli
