#include "table/read/examples.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/arrays.h"
#include "table/read/example_message.h"
#include "table/read/in_order.h"
#include "table/read/limits.h"
#include "table/read/pictures.h"
#include "table/read/tensor_cells.h"
#include "table/read/tfrecord.h"

namespace accrete {
namespace {

using Example = std::map<std::string, ExampleFeature>;
using Type = TextTable::Type;

// Shorter lists of integers stay text, because they may be a label's tags.
constexpr size_t kFewestArrayIntegers = 32;

bool IsText(const std::string& bytes) {
  // A dark picture's raw pixels are valid UTF-8 too.
  return IsUtf8(bytes) && std::ranges::none_of(bytes, [](char byte) {
           return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte);
         });
}

// What one feature holds over all records, which settles how each is read.
struct Survey {
  absl::Status Add(const ExampleFeature& feature) {
    strings += feature.strings.size();
    pictures += std::ranges::count_if(feature.strings, IsPicture);
    binaries += std::ranges::count_if(feature.strings, std::not_fn(IsText));
    has_floats |= !feature.floats.empty();
    has_integers |= !feature.integers.empty();
    longest =
        std::max({longest, feature.strings.size(), feature.floats.size(), feature.integers.size()});
    if (strings > 0 && (has_floats || has_integers))
      return BadInput("it has bytes in some records and numbers in others; keep to one kind");
    if (binaries > 0 && longest > 1)
      return BadInput("it has several pictures or byte arrays; give each a feature of its own");
    return absl::OkStatus();
  }

  Type type() const {
    // Raw bytes start like a picture now and then.
    if (binaries > 0) return 2 * pictures >= strings ? Type::kImage : Type::kArray;
    if (strings > 0) return Type::kString;
    if (longest <= 1) return longest == 0 ? Type::kUnknown : Type::kNumber;
    return has_floats || longest >= kFewestArrayIntegers ? Type::kArray : Type::kUnknown;
  }

  size_t strings = 0;
  size_t pictures = 0;
  size_t binaries = 0;
  bool has_floats = false;
  bool has_integers = false;
  size_t longest = 0;
};

// As TensorFlow's guides write them, the features `height` and `width` give a flat picture's shape.
std::vector<size_t> ShapeOf(size_t size, const Example& example) {
  const auto side = [&](const char* name) -> size_t {
    const auto found = example.find(name);
    if (found == example.end() || found->second.integers.size() != 1) return 0;
    return std::min<size_t>(found->second.integers[0], size + 1);
  };
  const size_t pixels = side("height") * side("width");
  if (pixels < 2 || (size != pixels && size != 3 * pixels)) return {size};
  return {side("height"), side("width"), size / pixels};
}

absl::StatusOr<Words> ArrayOf(const ExampleFeature& feature, const Example& example) {
  std::vector<float> values = feature.floats;
  for (const int64_t integer : feature.integers) values.push_back(static_cast<float>(integer));
  const size_t size = feature.strings.empty() ? values.size() : feature.strings[0].size();
  ASSIGN_OR_RETURN(TensorCell cell, CellOfShape(ShapeOf(size, example)));
  if (feature.strings.empty()) return WordsOf(cell, values);
  cell.has_bytes = true;
  cell.values = feature.strings[0].data();
  return WordsOf(cell);
}

std::string TextOf(const ExampleFeature& feature, const Survey& survey) {
  std::vector<std::string> items;
  items.reserve(feature.strings.size() + feature.floats.size() + feature.integers.size());
  for (const std::string& text : feature.strings) items.emplace_back(Trim(text));
  for (const float number : feature.floats) items.push_back(FloatText(number));
  for (const int64_t integer : feature.integers) items.push_back(absl::StrCat(integer));
  const std::string text = absl::StrJoin(items, ", ");
  return survey.longest > 1 ? absl::StrCat("[", text, "]") : text;
}

// Text, or the bytes of words.
absl::StatusOr<std::string> CellOf(const ExampleFeature& feature, const Survey& survey,
                                   const Example& example) {
  if (survey.type() != Type::kImage && survey.type() != Type::kArray) {
    std::string text = TextOf(feature, survey);
    if (text.size() <= kLargestCell) return text;
    return BadInput("it is longer than the limit of ", kLargestCell >> 20, " MiB; shorten it");
  }
  const bool is_picture =
      survey.type() == Type::kImage && !feature.strings.empty() && !feature.strings[0].empty();
  ASSIGN_OR_RETURN(const Words words,
                   is_picture ? DecodePicture(feature.strings[0]) : ArrayOf(feature, example));
  return std::string(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t));
}

// Parsing each record twice takes less memory than keeping them all.
class ExampleFile {
 public:
  ExampleFile(absl::string_view file, std::vector<absl::string_view> records)
      : file_(file), records_(std::move(records)) {}

  absl::Status TakeSurvey() {
    const size_t most_cells = MostSparseCells(file_.size());
    for (size_t row = 0; row < records_.size(); ++row) {
      ASSIGN_OR_RETURN(const Example example, Parse(row));
      for (const auto& [name, feature] : example) {
        if (const absl::Status status = surveys_[name].Add(feature); !status.ok())
          return At(Place(row, name), status);
      }
      if (surveys_.size() > kMostColumns || surveys_.size() * records_.size() > most_cells) {
        return BadInput("by record ", row + 1, " there are ", Count(surveys_.size(), "feature"),
                        ", which is past the limit; keep fewer");
      }
    }
    if (surveys_.empty()) return BadInput("its examples have no features; add some");
    return absl::OkStatus();
  }

  absl::StatusOr<TextTable> MakeTable() const {
    TextTable table{.has_header = false};
    table.NumberRows(records_.size());
    for (const auto& [name, survey] : surveys_)
      table.AddColumn(std::string(Trim(name)), survey.type(), {});
    const auto append = [&](const std::vector<std::string>& cells) {
      for (size_t i = 0; i < cells.size(); ++i)
        RETURN_IF_ERROR(AppendCell(cells[i], table.columns[i]));
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(MakeInOrder<std::vector<std::string>>(
        records_.size(), std::bind_front(&ExampleFile::MakeRow, this), append));
    return table;
  }

 private:
  std::string Place(size_t row, const std::string& feature) const {
    return absl::StrCat(PlaceOfRecord(file_, records_[row], row), ", feature ", Quote(feature));
  }

  absl::StatusOr<Example> Parse(size_t row) const {
    if (std::optional<Example> example = ParseExample(records_[row])) return *std::move(example);
    return BadInput(PlaceOfRecord(file_, records_[row], row),
                    ", is no tf.train.Example; write those, with a sequence as a flat list");
  }

  absl::StatusOr<std::vector<std::string>> MakeRow(size_t row) const {
    ASSIGN_OR_RETURN(const Example example, Parse(row));
    std::vector<std::string> cells;
    for (const auto& [name, survey] : surveys_) {
      const auto found = example.find(name);
      absl::StatusOr<std::string> cell =
          found == example.end() ? std::string() : CellOf(found->second, survey, example);
      if (!cell.ok()) return At(Place(row, name), cell.status());
      cells.push_back(*std::move(cell));
    }
    return cells;
  }

  absl::string_view file_;
  std::vector<absl::string_view> records_;
  std::map<std::string, Survey> surveys_;
};

}  // namespace

absl::StatusOr<TextTable> ParseExamples(absl::string_view file) {
  ASSIGN_OR_RETURN(std::vector<absl::string_view> records, SplitRecords(file));
  ExampleFile examples(file, std::move(records));
  RETURN_IF_ERROR(examples.TakeSurvey());
  return examples.MakeTable();
}

}  // namespace accrete
