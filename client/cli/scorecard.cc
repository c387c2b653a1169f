#include "client/cli/scorecard.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/cli/describe.h"
#include "client/cli/terminal.h"
#include "proto/spec/metric.h"

namespace accrete::cli {
namespace {

using Grid = std::vector<std::vector<std::string>>;
using Json = nlohmann::ordered_json;

std::string WordFor(Difference::Verdict verdict) {
  return verdict == Difference::kBetter  ? "better"
         : verdict == Difference::kWorse ? "worse"
                                         : "unclear";
}

std::string Signed(double value) { return (value > 0 ? "+" : "") + DescribeNumber(value, 3); }

std::string DescribeInterval(const Difference& difference) {
  return std::isnan(difference.low)
             ? "-"
             : absl::StrCat(Signed(difference.low), " to ", Signed(difference.high));
}

bool HasHeads(const Scorecard& card) { return !card.head.parts().empty(); }

void AddComparison(const Scorecard& card, std::vector<std::string> start,
                   const Difference& difference, const std::string& head, Grid& grid) {
  start.insert(start.end(), {(HasHeads(card) ? head + ": " : "") + NameOf(difference.metric.name()),
                             DescribeNumber(difference.own), DescribeNumber(difference.other),
                             Signed(difference.own - difference.other),
                             DescribeInterval(difference), WordFor(difference.verdict)});
  grid.push_back(std::move(start));
}

std::string DescribeComparison(const Scorecard& card) {
  Grid grid = {{"", "this", "other", "difference", "95% interval", "this is"}};
  for (const Scorecard::Comparison& comparison : card.all.comparisons) {
    for (const Difference& difference : comparison.differences)
      AddComparison(card, {}, difference, comparison.head, grid);
  }
  return absl::StrCat("\nAgainst ", *card.against, ", resampling ",
                      card.group ? absl::StrCat("whole ", Quote(*card.group), " groups") : "rows",
                      ":\n", Tabulate(grid));
}

std::string ValueOf(const Scorecard::Segment& segment) {
  return segment.value.empty() ? "(empty)" : segment.value;
}

// It has a column for each score of all the rows.
std::string DescribeSegments(const Scorecard& card) {
  Grid grid = {{*card.by, "rows"}};
  for (const v1::Score& score : card.all.evaluation.scores())
    grid[0].push_back(DescribeMetric(score, HasHeads(card)));
  for (const Scorecard::Segment& segment : card.segments) {
    grid.push_back({ValueOf(segment), absl::StrCat(segment.rows)});
    grid.back().resize(grid[0].size(), "-");
    for (const v1::Score& score : segment.evaluation.scores()) {
      const auto column =
          std::find(grid[0].begin() + 2, grid[0].end(), DescribeMetric(score, HasHeads(card)));
      if (column != grid[0].end()) grid.back()[column - grid[0].begin()] = DescribeValue(score);
    }
  }
  return absl::StrCat("\nBy ", Quote(*card.by), ":\n", Tabulate(grid));
}

std::string DescribeComparedSegments(const Scorecard& card) {
  Grid grid = {{*card.by, "", "this", "other", "difference", "95% interval", "this is"}};
  for (const Scorecard::Segment& segment : card.segments) {
    for (const Scorecard::Comparison& comparison : segment.comparisons) {
      if (comparison.has_first)
        AddComparison(card, {ValueOf(segment)}, comparison.differences.front(), comparison.head,
                      grid);
    }
  }
  return absl::StrCat("\nAgainst ", *card.against, ", by ", Quote(*card.by), ":\n", Tabulate(grid));
}

void AddToJson(const Scorecard& card, const Scorecard::Segment& segment, Json& json) {
  const auto of = [&](const std::string& head) -> Json& {
    return HasHeads(card) ? json["heads"][head] : json;
  };
  json["rows"] = segment.rows;
  if (HasHeads(card)) json["loss"] = segment.evaluation.loss();
  for (const v1::Score& score : segment.evaluation.scores()) {
    Json& own = of(score.head());
    own[score.metric()] = score.value();
    if (score.has_standard_error()) own["standard_error"] = score.standard_error();
    if (score.has_prior()) own["prior"][score.metric()] = score.prior();
  }
  for (const Scorecard::Comparison& comparison : segment.comparisons) {
    for (const Difference& difference : comparison.differences) {
      of(comparison.head)["against"][NameOf(difference.metric.name())] = {
          {"other", difference.other},
          {"difference", difference.own - difference.other},
          {"low", difference.low},
          {"high", difference.high},
          {"verdict", WordFor(difference.verdict)}};
    }
  }
}

}  // namespace

std::string DescribeScorecard(const Scorecard& card) {
  Grid grid = {{"rows", absl::StrCat(card.all.rows)}};
  for (const v1::Score& score : card.all.evaluation.scores())
    grid.push_back(
        {DescribeMetric(score, HasHeads(card)), DescribeValue(score), DescribePrior(score)});
  if (card.head.decision().has_threshold())
    grid.push_back({"threshold", ExactNumber(card.head.decision().threshold())});
  return absl::StrCat(Tabulate(grid), card.against ? DescribeComparison(card) : "",
                      card.by ? DescribeSegments(card) : "",
                      card.against && card.by ? DescribeComparedSegments(card) : "");
}

std::string ScorecardToJson(const Scorecard& card) {
  Json json;
  AddToJson(card, card.all, json);
  if (card.head.decision().has_threshold()) json["threshold"] = card.head.decision().threshold();
  if (card.group) json["group"] = *card.group;
  if (card.by) json["by"] = *card.by;
  for (const Scorecard::Segment& segment : card.segments) {
    json["segments"].push_back({{"value", segment.value}});
    AddToJson(card, segment, json["segments"].back());
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string DescribeDifference(const Difference& difference) {
  return absl::StrCat(NameOf(difference.metric.name()), " differs by ",
                      Signed(difference.own - difference.other), ", with a 95% interval of ",
                      DescribeInterval(difference));
}

}  // namespace accrete::cli
