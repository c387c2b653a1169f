#include "table/read/json_lines.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/lines.h"
#include "table/read/tensor_text.h"

namespace accrete {
namespace {

// The cell for a list. One of numbers keeps its nesting and its nulls, so that it can be a tensor.
// Any other is flattened.
class ListText {
 public:
  void Open() { AddToNested("["); }
  void Close() { nested_ += ']'; }
  void Add(absl::string_view item) {
    absl::StrAppend(&flat_, flat_.empty() ? "" : ", ", item);
    if (!has_strings_) AddToNested(item.empty() ? "null" : item);
  }
  void MarkString() { has_strings_ = true; }

  size_t size() const { return std::max(flat_.size(), nested_.size()); }
  bool has_strings() const { return has_strings_; }
  std::string text() const {
    return has_strings_ || flat_.empty() ? absl::StrCat("[", flat_, "]") : nested_;
  }

 private:
  void AddToNested(absl::string_view piece) {
    absl::StrAppend(&nested_, nested_.empty() || nested_.back() == '[' ? "" : ", ", piece);
  }

  std::string flat_;
  std::string nested_;
  bool has_strings_ = false;
};

// Turns the parser's events for one line into the cells of one row.
class RowBuilder : public nlohmann::json::json_sax_t {
 public:
  explicit RowBuilder(TextTable& table) : table_(table) {}

  const std::string& problem() const { return problem_; }

  bool null() override { return Value(""); }
  bool boolean(bool value) override { return Value(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return Value(absl::StrCat(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Value(absl::StrCat(value)); }
  bool number_float(number_float_t /*value*/, const string_t& spelling) override {
    return Value(spelling);
  }
  bool string(string_t& value) override {
    const absl::string_view text = Trim(value);
    // Writers put these among numbers.
    if (lists_ > 0 && !text.empty() && text != "NaN" && text != "Infinity" && text != "-Infinity")
      list_.MarkString();
    return Value(text);
  }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_object(size_t /*size*/) override { return Descend(); }
  bool key(string_t& key) override {
    if (lists_ > 0) return string(key);
    name_.resize(levels_.back());
    absl::StrAppend(&name_, levels_.size() > 1 ? "." : "", Trim(key));
    return true;
  }
  bool end_object() override {
    levels_.pop_back();
    return true;
  }

  bool start_array(size_t /*size*/) override {
    if (levels_.empty())
      return Fail("is not a JSON object; write each row as one object on a line of its own");
    if (lists_++ == 0) list_ = {};
    list_.Open();
    return Descend();
  }
  bool end_array() override {
    list_.Close();
    levels_.pop_back();
    if (--lists_ > 0) return true;
    const std::string cell = list_.text();
    if (!Value(cell)) return false;
    // Codes in quotes have just lost them, but are no tensor.
    if (list_.has_strings() && SpellsTensor(cell)) {
      table_.types.resize(table_.columns.size());
      table_.types[places_[name_]] = TextTable::Type::kString;
    }
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return Fail(absl::StrCat("is not valid JSON at character ", position,
                             "; each line must be one whole object"));
  }

 private:
  bool Fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  bool Descend() {
    if (levels_.empty()) name_.clear();
    levels_.push_back(name_.size());
    return levels_.size() <= kDeepestNesting ||
           Fail(absl::StrCat("is nested deeper than the limit of ", kDeepestNesting,
                             "; flatten it"));
  }

  bool Value(absl::string_view cell) {
    if (levels_.empty())
      return Fail("is not a JSON object; write each row as one object on a line of its own");
    if (std::max(cell.size(), lists_ > 0 ? list_.size() : name_.size()) > kLargestCell) {
      return Fail(absl::StrCat("has a cell longer than the limit of ", kLargestCell >> 20,
                               " MiB; shorten it"));
    }
    if (lists_ > 0) {
      list_.Add(cell);
      return true;
    }
    const auto [entry, is_new] = places_.emplace(name_, table_.names.size());
    if (is_new) {
      if (places_.size() > kMostColumns)
        return Fail(
            absl::StrCat("brings more columns than the limit of ", kMostColumns, "; keep fewer"));
      table_.names.push_back(name_);
      table_.columns.emplace_back();
    }
    TextColumn& column = table_.columns[entry->second];
    if (column.size() > table_.rows())
      return Fail(absl::StrCat("has the key ", Quote(name_), " twice; keep one"));
    column.Resize(table_.rows());
    column.Append(cell);
    return true;
  }

  TextTable& table_;
  absl::flat_hash_map<std::string, size_t> places_;
  std::string name_;            // Of the value that comes next.
  std::vector<size_t> levels_;  // For each open object or list, the length of its own name.
  int lists_ = 0;               // How many of those are lists.
  ListText list_;
  std::string problem_;
};

}  // namespace

std::string MendNonFinite(absl::string_view json) {
  if (!absl::StrContains(json, "NaN") && !absl::StrContains(json, "Infinity"))
    return std::string(json);
  std::string mended;
  for (bool in_string = false; !json.empty();) {
    if (!in_string && absl::ConsumePrefix(&json, "NaN")) {
      mended += "null";
    } else if (!in_string && absl::ConsumePrefix(&json, "Infinity")) {
      mended += R"("Infinity")";
    } else if (!in_string && absl::ConsumePrefix(&json, "-Infinity")) {
      mended += R"("-Infinity")";
    } else {
      const absl::string_view next = json.substr(0, json[0] == '\\' ? 2 : 1);
      in_string ^= next == "\"";
      mended.append(next.data(), next.size());
      json.remove_prefix(next.size());
    }
  }
  return mended;
}

absl::StatusOr<TextTable> ParseJsonLines(absl::string_view text) {
  const size_t most_cells = MostSparseCells(text.size());
  TextTable table;
  RowBuilder builder(table);
  for (size_t line = 1; !text.empty(); ++line) {
    const std::string record = MendNonFinite(Trim(TakeLine(text)));
    if (record.empty()) continue;
    if (!nlohmann::json::sax_parse(record.begin(), record.end(), &builder))
      return BadInput("line ", line, " ", builder.problem());
    table.lines.push_back(line);
    if (table.rows() * table.columns.size() > most_cells) {
      return BadInput("by line ", line, " there are ", Count(table.columns.size(), "key"),
                      ", nearly all on few rows, which is past the limit; make such keys the "
                      "values of one key");
    }
  }
  for (TextColumn& column : table.columns) column.Resize(table.rows());
  table.has_header = false;
  table.sources.front().separator = '\0';
  return table;
}

}  // namespace accrete
