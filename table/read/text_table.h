#ifndef ACCRETE_TABLE_READ_TEXT_TABLE_H_
#define ACCRETE_TABLE_READ_TEXT_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "table/table.h"

namespace accrete {

// The cells of one column as the file spells them, less the spaces around them.
class TextColumn {
 public:
  void Append(absl::string_view cell) {
    text_.append(cell.data(), cell.size());
    bounds_.push_back(static_cast<uint32_t>(text_.size()));
  }
  // Drops cells from the end, or adds empty ones.
  void Resize(size_t rows) {
    bounds_.resize(rows + 1, bounds_.back());
    text_.resize(bounds_.back());
  }
  // Makes room for this many times the present content.
  void Reserve(double factor);

  size_t bytes() const { return text_.size(); }
  size_t size() const { return bounds_.size() - 1; }
  absl::string_view operator[](size_t row) const {
    return {text_.data() + bounds_[row], bounds_[row + 1] - bounds_[row]};
  }

 private:
  std::string text_;
  std::vector<uint32_t> bounds_ = {0};
};

// One or more files split into cells, before any has a type.
struct TextTable {
  struct Source {
    std::string name;
    size_t first_row = 0;
    char separator = ',';  // It hints at how the file writes numbers. JSON has none.
    bool has_lines = true;
  };
  // What a data frame or a binary file says of a column. Strings may still be categories, text or
  // dates, and the names of files are never learned from. The cells of the last two are no text,
  // but the words of table/tensor.h: images if the file says so, and arrays if it gives only
  // dimensions.
  enum class Type { kUnknown, kNumber, kString, kCategory, kFileName, kArray, kImage };

  Type TypeOf(size_t column) const {
    return column < types.size() ? types[column] : Type::kUnknown;
  }
  bool HasWords(size_t column) const { return TypeOf(column) >= Type::kArray; }
  // For a column that is to be a label, a weight or the like. InvalidArgument: it has words.
  absl::Status CheckIsText(size_t column) const;

  void AddColumn(std::string name, Type type, TextColumn cells);
  // For a file without lines.
  void NumberRows(size_t count);

  size_t rows() const { return lines.size(); }

  // InvalidArgument: no column has that name (the message lists the nearest), or two have.
  absl::StatusOr<size_t> Find(const std::string& name) const;
  // Finds many at once. A name may also differ in case and punctuation, if that leaves one match.
  absl::StatusOr<std::vector<size_t>> Match(const std::vector<std::string>& wanted) const;

  // JSON Lines leave out a key that has no value. Adds those of `wanted` as empty columns, with a
  // note. InvalidArgument: it has none of them, so it is some other table.
  absl::Status AddUnusedKeys(const std::vector<std::string>& wanted);

  // "train.csv: line 7, column 'age'", for messages.
  std::string Place(size_t row, size_t column) const;
  const Source& SourceOf(size_t row) const;
  // The first file's name, for messages about the whole table.
  const std::string& name() const { return sources.front().name; }

  std::vector<std::string> names;
  std::vector<TextColumn> columns;
  std::vector<Type> types;
  std::vector<size_t> lines;  // Where each row starts in its file, from 1.
  std::vector<Source> sources = {{"the table"}};
  bool has_header = true;
  // As in a server's request: no row may settle how another is read.
  bool has_unrelated_rows = false;
  bool ends_in_cell = false;       // There is no last line end, so that cell may be cut short.
  std::vector<std::string> notes;  // What was passed over, for the user.
};

// Some rows of one column. It borrows the table and the rows.
struct Cells {
  size_t size() const { return rows.size(); }
  absl::string_view operator[](size_t i) const { return table.columns[column][rows[i]]; }
  const std::string& name() const { return table.names[column]; }
  std::string Place(size_t i) const { return table.Place(rows[i], column); }

  const TextTable& table;
  size_t column;
  Rows rows;
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_TEXT_TABLE_H_
