#include "ensemble/model/answers.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "subnetworks/heads/decision.h"

namespace accrete {
namespace {

std::string LikelyTags(const v1::Head& head, std::span<const double> chances) {
  std::vector<std::string> tags;
  for (int k = 0; k < head.classes_size(); ++k) {
    if (chances[k] > 0.5) tags.push_back(head.classes(k));
  }
  return absl::StrJoin(tags, head.separators().substr(0, 1));
}

// A JSON array with an entry for each step, which is an array too if there are several channels.
std::string ListSteps(std::span<const double> values, size_t steps, size_t channels) {
  const auto append = [](std::string* json, double value) {
    json->append(std::isfinite(value) ? ExactNumber(value) : "null");
  };
  const auto list = [&](std::span<const double> run) {
    return absl::StrCat("[", absl::StrJoin(run, ",", append), "]");
  };
  if (channels == 1) return list(values.first(steps));
  std::vector<std::string> entries(steps);
  for (size_t step = 0; step < steps; ++step)
    entries[step] = list(values.subspan(step * channels, channels));
  return absl::StrCat("[", absl::StrJoin(entries, ","), "]");
}

void AddForecasts(const v1::Head& head, std::span<const double> own, std::vector<Answer>& answers) {
  const ForecastLayout layout(head);
  const auto steps = static_cast<size_t>(own[ForecastLayout::kSteps]);
  answers.emplace_back(own[ForecastLayout::kLoss]);
  answers.emplace_back(ListSteps(layout.losses.Of(own), std::max<size_t>(steps, 1) - 1, 1));
  answers.emplace_back(ListSteps(layout.means.Of(own), steps, layout.channels));
  answers.emplace_back(ListSteps(layout.deviations.Of(own), steps, layout.channels));
}

}  // namespace

std::vector<AnswerColumn> AnswerColumns(const std::vector<HeadPart>& heads) {
  std::vector<AnswerColumn> columns;
  for (size_t head = 0; const HeadPart& part : heads) {
    const std::string prefix = AnswerPrefix(heads, head++);
    if (part.head.kind() == v1::Head::RECONSTRUCTION) {
      columns.push_back({prefix + "anomaly_score"});
    } else if (part.head.kind() == v1::Head::NEXT_STEP) {
      columns.push_back({prefix + "loss"});
      for (const char* name : {"step_losses", "means", "deviations"})
        columns.push_back({.name = prefix + name, .is_text = true, .is_list = true});
    } else {
      columns.push_back({prefix + "prediction", !part.head.classes().empty()});
    }
    for (const std::string& name : part.head.classes())
      columns.push_back({absl::StrCat(prefix, "proba_", name)});
    for (const double level : part.head.levels())
      columns.push_back({prefix + "quantile_" + ExactNumber(level)});
  }
  return columns;
}

std::string AnswerPrefix(const std::vector<HeadPart>& heads, size_t head) {
  return heads.size() == 1 ? "" : heads[head].head.name() + "_";
}

std::vector<Answer> Answers(const std::vector<HeadPart>& heads, std::span<const double> row) {
  const std::vector<Slice> slices = PredictionSlices(heads);
  std::vector<Answer> answers;
  for (size_t place = 0; const HeadPart& part : heads) {
    const v1::Head& head = part.head;
    const std::span<const double> own = slices[place++].Of(row);
    if (head.kind() == v1::Head::NEXT_STEP) {
      AddForecasts(head, own, answers);
      continue;
    }
    if (head.kind() == v1::Head::MULTILABEL) {
      answers.emplace_back(LikelyTags(head, own));
    } else if (head.kind() == v1::Head::QUANTILE) {
      answers.emplace_back(own[MiddleQuantile(head)]);
    } else if (!head.classes().empty()) {
      answers.emplace_back(head.classes(Decide(head.decision(), own)));
    }
    answers.insert(answers.end(), own.begin(), own.end());
  }
  return answers;
}

int MiddleQuantile(const v1::Head& head) {
  const auto middle = std::ranges::min_element(head.levels(), {},
                                               [](double level) { return std::abs(level - 0.5); });
  return static_cast<int>(middle - head.levels().begin());
}

}  // namespace accrete
