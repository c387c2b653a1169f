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

namespace accrete {
namespace {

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
  bool string(string_t& value) override { return Value(Trim(value)); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_object(size_t /*size*/) override { return Descend(); }
  bool key(string_t& key) override {
    if (lists_ > 0) return Value(key);
    name_.resize(levels_.back());
    absl::StrAppend(&name_, levels_.size() > 1 ? "." : "", Trim(key));
    return true;
  }
  bool end_object() override { return Ascend(); }

  bool start_array(size_t /*size*/) override {
    if (levels_.empty())
      return Fail("is not a JSON object; write each row as one object on a line of its own");
    if (lists_++ == 0) list_.clear();
    return Descend();
  }
  bool end_array() override {
    return Ascend() && (--lists_ > 0 || Value(absl::StrCat("[", list_, "]")));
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

  bool Ascend() {
    levels_.pop_back();
    return true;
  }

  bool Value(absl::string_view cell) {
    if (levels_.empty())
      return Fail("is not a JSON object; write each row as one object on a line of its own");
    if (std::max(cell.size(), lists_ > 0 ? list_.size() : name_.size()) > kLargestCell) {
      return Fail(absl::StrCat("has a cell longer than the limit of ", kLargestCell >> 20,
                               " MiB; shorten it"));
    }
    if (lists_ > 0) {
      absl::StrAppend(&list_, list_.empty() ? "" : ", ", cell);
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
  std::string list_;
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
  // Keys that differ from line to line would make a table far larger than its file.
  const size_t most_cells = std::max<size_t>(50'000'000, 10 * text.size());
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
