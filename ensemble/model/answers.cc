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

}  // namespace

std::vector<AnswerColumn> AnswerColumns(const std::vector<HeadPart>& heads) {
  std::vector<AnswerColumn> columns;
  for (size_t head = 0; const HeadPart& part : heads) {
    const std::string prefix = AnswerPrefix(heads, head++);
    columns.push_back({prefix + "prediction", !part.head.classes().empty()});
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

std::vector<Slice> PredictionSlices(const std::vector<HeadPart>& heads) {
  std::vector<Slice> slices;
  for (size_t first = 0; const HeadPart& part : heads) {
    const size_t size = std::max({part.head.classes_size(), part.head.levels_size(), 1});
    slices.push_back({first, size});
    first += size;
  }
  return slices;
}

std::vector<Answer> Answers(const std::vector<HeadPart>& heads, std::span<const double> row) {
  const std::vector<Slice> slices = PredictionSlices(heads);
  std::vector<Answer> answers;
  for (size_t place = 0; const HeadPart& part : heads) {
    const v1::Head& head = part.head;
    const std::span<const double> own = slices[place++].Of(row);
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
