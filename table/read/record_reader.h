#ifndef ACCRETE_TABLE_READ_RECORD_READER_H_
#define ACCRETE_TABLE_READ_RECORD_READER_H_

#include <csv.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace accrete {

// Splits delimited text into records of cells with libcsv, and knows each record's line.
class RecordReader {
 public:
  // `text` outlives the reader, and starts at line `first_line` of its file.
  RecordReader(absl::string_view text, char separator, size_t first_line = 1);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader() { csv_free(&parser_); }

  bool done() const { return rest_.empty(); }
  absl::string_view rest() const { return rest_; }
  // Where the last record began, and where the next will.
  size_t line() const { return line_; }
  size_t next_line() const { return next_line_; }

  // Reads one record and gives its cells, trimmed, until the next call. A blank line has none.
  // InvalidArgument, with the line: a bad quote, or a cell or a record past the limits.
  absl::StatusOr<std::span<const absl::string_view>> Next();

 private:
  std::span<const absl::string_view> Split(absl::string_view line);
  absl::Status Feed(absl::string_view line);
  absl::Status FeedSlice(absl::string_view bytes);
  static void OnCell(void* data, size_t size, void* self);
  static void OnRecord(int terminator, void* self);

  csv_parser parser_{};
  absl::string_view rest_;
  size_t line_ = 0;
  size_t next_line_;
  bool ended_ = false;  // The record being read.
  std::string text_;    // Its cells, end to end.
  std::vector<size_t> ends_;
  std::vector<absl::string_view> cells_;
};

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_RECORD_READER_H_
