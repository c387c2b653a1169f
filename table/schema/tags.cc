#include "table/schema/tags.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "re2/re2.h"
#include "table/heads.h"
#include "table/schema/categories.h"

namespace accrete {
namespace {

std::vector<std::string> SplitTags(absl::string_view cell, const v1::Head& head) {
  std::vector<std::string> tags;
  if (cell.size() >= 2 && cell.front() == '[' && cell.back() == ']') {
    static const RE2 kItem(R"re(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^,]+)),?)re");
    re2::StringPiece rest(cell.data() + 1, cell.size() - 2);
    for (std::string quoted, single, bare; RE2::Consume(&rest, kItem, &quoted, &single, &bare);)
      tags.push_back(absl::StrCat(quoted, single, bare));
  } else {
    tags = absl::StrSplit(cell, absl::ByAnyChar(head.separators()));
  }
  for (std::string& tag : tags) absl::StripAsciiWhitespace(&tag);
  std::erase(tags, "");
  return tags;
}

}  // namespace

absl::Status LearnTags(const Cells& cells, v1::Head& head, Targets& targets) {
  std::map<std::string, std::string> spellings;  // By key.
  for (size_t i = 0; i < cells.size(); ++i) {
    for (const std::string& tag : SplitTags(cells[i], head))
      spellings.try_emplace(CategoryKey(tag), tag);
    if (spellings.size() > kMostClasses) {
      return BadInput("the label ", Quote(cells.name()), " has more than ", kMostClasses,
                      " tags; check its `separators`, or leave out the rare ones");
    }
  }
  if (spellings.empty())
    return BadInput("the label ", Quote(cells.name()), " has no tags; add rows that have some");
  for (const auto& [key, spelling] : spellings) head.add_classes(spelling);

  std::vector<std::string> no_notes;
  targets.labels = ReadTags(cells, head, no_notes);
  targets.width = spellings.size();
  const double total = std::reduce(targets.weights.begin(), targets.weights.end());
  // A tag that every row has would have infinite odds.
  const double most = 1 - 0.5 / static_cast<double>(cells.size() + 1);
  for (size_t k = 0; k < targets.width; ++k) {
    double share = 0;
    for (size_t i = 0; i < cells.size(); ++i)
      share += targets.of(i)[k] * targets.weights[i] / total;
    head.add_class_shares(std::min(share, most));
  }
  return absl::OkStatus();
}

std::vector<double> ReadTags(const Cells& cells, const v1::Head& head,
                             std::vector<std::string>& notes) {
  const CategoryIndex index(head.classes());
  std::vector<double> labels(cells.size() * head.classes_size());
  bool has_told = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    for (const std::string& tag : SplitTags(cells[i], head)) {
      if (const double code = index.Find(tag); !std::isnan(code)) {
        labels[i * head.classes_size() + static_cast<size_t>(code)] = 1;
      } else if (!std::exchange(has_told, true)) {
        notes.push_back(absl::StrCat(cells.Place(i), ": training had no tag ", Quote(tag),
                                     ". Such tags count for nothing."));
      }
    }
  }
  return labels;
}

}  // namespace accrete
