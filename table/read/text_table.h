#ifndef ACCRETE_TABLE_READ_TEXT_TABLE_H_
#define ACCRETE_TABLE_READ_TEXT_TABLE_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace accrete {

// The cells of one column as the file spells them, less the spaces around them.
class TextColumn {
 public:
  void Append(absl::string_view cell) {
    text_.append(cell.data(), cell.size());
    bounds_.push_back(text_.size());
  }
  absl::string_view operator[](size_t row) const {
    return {text_.data() + bounds_[row], bounds_[row + 1] - bounds_[row]};
  }

 private:
  std::string text_;
  std::vector<size_t> bounds_ = {0};
};

// A file split into cells, before any has a type.
struct TextTable {
  size_t rows() const { return lines.size(); }

  // InvalidArgument: no column has that name (the message lists the nearest), or two have.
  absl::StatusOr<size_t> Find(const std::string& name) const;

  // "line 7, column 'age'", for messages.
  std::string Place(size_t row, size_t column) const;

  std::vector<std::string> names;
  std::vector<TextColumn> columns;
  std::vector<size_t> lines;  // Where each row starts in the file, from 1.
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_TEXT_TABLE_H_
