#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "client/cli/commands.h"
#include "client/cli/new_rows.h"
#include "client/cli/scorecard.h"
#include "client/cli/terminal.h"
#include "ensemble/metrics/metrics.h"
#include "proto/spec/metric.h"
#include "table/metric.h"
#include "table/prepare/splitting.h"
#include "table/schema/categories.h"
#include "table/schema/labels.h"
#include "table/schema/numbers.h"

namespace accrete::cli {
namespace {

constexpr size_t kMostSegments = 1000;

struct Contender {
  Model model;
  std::string group;  // The column that it was validated by, if any.
};

absl::StatusOr<Contender> ReadContender(const std::string& path) {
  ASSIGN_OR_RETURN(const ModelFile file, ReadModelFile(path));
  ASSIGN_OR_RETURN(Model model, At(path, Model::Load(file)));
  return Contender{std::move(model), file.manifest.spec().group()};
}

absl::StatusOr<std::optional<v1::Metric>> ReadMetric(const EvaluateFlags& flags,
                                                     const v1::Head& head) {
  // The bare name of the model's own metric has its costs or its level.
  if (!flags.metric || *flags.metric == NameOf(head.metric().name())) return std::nullopt;
  if (!head.parts().empty()) return BadInput("--metric is for a model with one head; leave it out");
  ASSIGN_OR_RETURN(const v1::MetricSpec spec, At("--metric", ParseMetric(*flags.metric)));
  return At("--metric", MetricFor(spec, head));
}

// Makes each group one unit, and gives their column. An interval from single rows of one group
// would be too narrow, so a comparison cannot do without it.
absl::StatusOr<std::optional<std::string>> TieGroups(const EvaluateFlags& flags,
                                                     const std::string& usual,
                                                     const TextTable& text,
                                                     LabelledRows& labelled) {
  const std::string name = flags.group.value_or(usual);
  if (name.empty()) return std::nullopt;
  const absl::StatusOr<std::vector<size_t>> place = text.Match({name});
  if (place.ok()) {
    labelled.targets.units = FindGroups({text, place->front(), labelled.rows});
    return name;
  }
  if (flags.group) return At("--group", place.status());
  if (!flags.against) return std::nullopt;
  return BadInput(place.status().message(),
                  ". Training was by its groups, which the comparison "
                  "resamples; add it, or name the rows' groups with --group");
}

// The other model's, for each of this one's heads.
absl::StatusOr<std::vector<Answers>> AnswersOf(const Model& other, const v1::Head& head,
                                               const TextTable& text, Rows rows) {
  ASSIGN_OR_RETURN(const Table table, other.Convert(text, rows));
  const Matrix<double> logits = other.Logits(table);
  const std::vector<HeadPart> offered = PartsOf(other.head());
  std::vector<Answers> answers;
  for (const HeadPart& part : PartsOf(head)) {
    const auto match = std::ranges::find_if(offered, [&](const HeadPart& one) {
      return one.head.name() == part.head.name() || (offered.size() == 1 && head.parts().empty());
    });
    if (match == offered.end())
      return BadInput("it has no head ", Quote(part.head.name()),
                      "; compare models of the same labels");
    ASSIGN_OR_RETURN(
        answers.emplace_back(),
        Translate(Answer(match->head, Cut(logits, RowRange(0, table.rows), match->logits)),
                  match->head, part.head));
  }
  return answers;
}

// Both models' answers to the labelled rows.
struct Trial {
  Scorecard::Segment Score(Rows rows) const {
    const Matrix<double> own = Cut(logits, rows, {0, logits.columns()});
    const Targets wanted = targets.Select(rows);
    Scorecard::Segment segment{"", rows.size(), accrete::Evaluate(head, own, wanted, {metric})};
    const std::vector<HeadPart> parts = PartsOf(head);
    for (size_t h = 0; h < others.size(); ++h) {
      const auto [places, labelled] = SelectPart(wanted, parts[h]);
      if (places.empty()) continue;
      const v1::Head& one = parts[h].head;
      const std::vector<v1::Metric> metrics = ListMetrics(one, metric);
      std::vector<Difference> differences =
          Compare(one, Answer(one, Cut(own, places, parts[h].logits)),
                  others[h].Select(rows).Select(places), labelled, metrics);
      const bool has_first =
          !differences.empty() && differences.front().metric.name() == metrics.front().name();
      const bool has_one_class =
          Decides(one) && std::ranges::min(labelled.labels) == std::ranges::max(labelled.labels);
      segment.comparisons.push_back({one.name(), std::move(differences), has_first, has_one_class});
    }
    return segment;
  }

  const v1::Head& head;
  std::optional<v1::Metric> metric;
  const Targets& targets;
  Matrix<double> logits;
  std::vector<Answers> others;  // By head, if there is another model.
};

// Numbers come in their order, and before other values.
absl::StatusOr<std::vector<Scorecard::Segment>> ScoreSegments(const Trial& trial,
                                                              const Cells& cells) {
  std::map<std::tuple<double, std::string>, std::vector<Row>> segments;
  for (Row i = 0; i < cells.size(); ++i) {
    std::string key = CategoryKey(cells[i]);
    const double number = ParsePlainNumber(key).value_or(HUGE_VAL);
    segments[{std::isnan(number) ? HUGE_VAL : number, std::move(key)}].push_back(i);
    if (segments.size() <= kMostSegments) continue;
    return BadInput("--by: ", Quote(cells.name()), " has over ", kMostSegments,
                    " values; sort them into fewer in a column of their own");
  }
  std::vector<Scorecard::Segment> scored;
  for (const auto& [key, rows] : segments) {
    scored.push_back(trial.Score(rows));
    scored.back().value = Normalize(cells[rows.front()]);
  }
  return scored;
}

// A gate that cannot tell must not pass.
absl::Status FailIfWorse(const Scorecard& card, const Flags& flags) {
  for (const Scorecard::Comparison& comparison : card.all.comparisons) {
    if (comparison.has_one_class) {
      return BadInput("--fail-if-worse: all these rows have the same ", Quote(comparison.head),
                      ", so they cannot tell which model is better; add rows of another class");
    }
    if (!comparison.has_first || std::isnan(comparison.differences.front().low)) {
      return BadInput("--fail-if-worse: these rows give no interval for the metric of ",
                      Quote(comparison.head), "; use more rows or groups, or another --metric");
    }
    if (comparison.differences.front().verdict != Difference::kWorse) continue;
    return absl::AbortedError(absl::StrCat(flags.model, " is worse than ", *card.against, " for ",
                                           Quote(comparison.head), ": ",
                                           DescribeDifference(comparison.differences.front())));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Evaluate(const Flags& flags) {
  const EvaluateFlags& options = flags.evaluate;
  ASSIGN_OR_RETURN(const Contender own, ReadContender(flags.model));
  std::vector<std::string> columns = own.model.columns();
  std::optional<Contender> other;
  if (options.against) {
    ASSIGN_OR_RETURN(other, ReadContender(*options.against));
    for (const std::string& name : other->model.columns()) {
      if (std::ranges::count(columns, name) == 0) columns.push_back(name);
    }
  }
  Scorecard card{.against = options.against, .by = options.by};
  ASSIGN_OR_RETURN(card.head, HeadUnder(own.model, flags.threshold));
  ASSIGN_OR_RETURN(std::optional<v1::Metric> metric, ReadMetric(options, card.head));

  ASSIGN_OR_RETURN(const TextTable text, ReadRows(flags.rows, columns));
  ASSIGN_OR_RETURN(LabelledRows labelled, ReadLabels(text, card.head));
  ASSIGN_OR_RETURN(
      card.group,
      TieGroups(options, own.group.empty() && other ? other->group : own.group, text, labelled));
  ASSIGN_OR_RETURN(const Table table, Convert(own.model, text, labelled.rows));
  NoteAll(labelled.notes);
  Trial trial{card.head, std::move(metric), labelled.targets, own.model.Logits(table)};
  if (other) {
    ASSIGN_OR_RETURN(trial.others,
                     At(*options.against, AnswersOf(other->model, card.head, text, labelled.rows)));
  }
  if (options.by) {
    ASSIGN_OR_RETURN(const std::vector<size_t> place, At("--by", text.Match({*options.by})));
    ASSIGN_OR_RETURN(card.segments, ScoreSegments(trial, {text, place.front(), labelled.rows}));
  }
  card.all = trial.Score(RowRange(0, table.rows));

  RETURN_IF_ERROR(Print(flags.json ? ScorecardToJson(card) : DescribeScorecard(card)));
  return options.fail_if_worse ? FailIfWorse(card, flags) : absl::OkStatus();
}

}  // namespace accrete::cli
