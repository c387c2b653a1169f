#include "table/read/tensor_text.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "table/read/pictures.h"

namespace accrete {
namespace {

bool EndsItem(char letter) { return letter == ',' || letter == ']' || absl::ascii_isspace(letter); }

// Takes a whole item off the text.
std::optional<float> TakeNumber(absl::string_view& text) {
  float value = NAN;
  if (!absl::ConsumePrefix(&text, "null") && !absl::ConsumePrefix(&text, "None")) {
    const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
    if (error == std::errc::invalid_argument) return std::nullopt;
    text.remove_prefix(end - text.begin());
  }
  if (!text.empty() && !EndsItem(text[0])) return std::nullopt;
  return value;
}

size_t CountOpenings(absl::string_view cell) {
  return std::ranges::count(cell.substr(0, cell.find_first_not_of("[ \t\r\n")), '[');
}

class ListParser {
 public:
  explicit ListParser(absl::string_view text) : rest_(text), shape_(CountOpenings(text)) {}

  absl::StatusOr<Words> Parse() {
    RETURN_IF_ERROR(CellOfShape(shape_).status());
    RETURN_IF_ERROR(TakeItem(0));
    if (!rest_.empty()) return Stuck();
    ASSIGN_OR_RETURN(const TensorCell cell, CellOfShape(shape_));
    return WordsOf(cell, values_);
  }

 private:
  absl::Status Stuck() const {
    return BadInput("this is no list of numbers, and no PNG or JPEG in base64, from ",
                    rest_.empty() ? "its end" : Quote(rest_), " on; correct the cell");
  }

  bool Take(absl::string_view sign) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, sign);
  }

  absl::Status TakeItem(size_t depth) {
    if (depth == shape_.size()) {
      absl::string_view after = absl::StripLeadingAsciiWhitespace(rest_);
      const std::optional<float> number = TakeNumber(after);
      if (!number) return Stuck();
      rest_ = after;
      values_.push_back(*number);
      return absl::OkStatus();
    }
    if (!Take("[")) return Stuck();
    size_t length = 0;
    for (; !Take("]"); ++length) {
      RETURN_IF_ERROR(TakeItem(depth + 1));
      Take(",");
    }
    // Inner lists end first, so the dimensions are settled from the last.
    if (shape_.size() - depth > settled_) {
      shape_[depth] = length;
      settled_ = shape_.size() - depth;
    }
    if (shape_[depth] == length) return absl::OkStatus();
    return BadInput("its inner lists have ", shape_[depth], " and ", length,
                    " items; make them equally long, with null for a gap");
  }

  absl::string_view rest_;
  std::vector<size_t> shape_;
  size_t settled_ = 0;
  std::vector<float> values_;
};

// The base64 of a cell that starts as a picture does.
std::optional<absl::string_view> FindPicture(absl::string_view cell) {
  if (absl::StartsWith(cell, "data:image/")) cell.remove_prefix(cell.find(',') + 1);
  for (const char* start : {"iVBORw0KGgo", "/9j/"}) {
    if (absl::StartsWith(cell, start)) return cell;
  }
  return std::nullopt;
}

}  // namespace

bool SpellsTensor(absl::string_view cell) {
  if (!absl::StartsWith(cell, "[")) return FindPicture(cell).has_value();
  if (cell.back() != ']') return false;
  while (!cell.empty()) {
    if (cell[0] == '[' || EndsItem(cell[0])) {
      cell.remove_prefix(1);
    } else if (!absl::ConsumePrefix(&cell, "...") && !TakeNumber(cell)) {
      // With dots NumPy cuts a long array short, which is better refused than learned as text.
      return false;
    }
  }
  return true;
}

bool SpellsImage(absl::string_view cell) {
  return FindPicture(cell).has_value() || CountOpenings(cell) == 3;
}

absl::StatusOr<Words> ParseTensor(absl::string_view cell) {
  if (cell.empty()) return Words();
  const std::optional<absl::string_view> base64 = FindPicture(cell);
  if (!base64) return ListParser(cell).Parse();
  std::string file;
  if (!absl::Base64Unescape(*base64, &file))
    return BadInput("the picture's base64 is damaged; encode it again");
  return DecodePicture(file);
}

}  // namespace accrete
