#include "table/read/record_reader.h"

#include "base/status.h"
#include "base/unicode.h"
#include "table/read/limits.h"
#include "table/read/lines.h"

namespace accrete {
namespace {

constexpr unsigned char kStrict = CSV_STRICT | CSV_STRICT_FINI;
// The limits are checked, and libcsv's buffer grows, by this much at a time.
constexpr size_t kSlice = size_t{1} << 16;

}  // namespace

RecordReader::RecordReader(absl::string_view text, char separator, size_t first_line)
    : rest_(text), next_line_(first_line) {
  csv_init(&parser_, kStrict);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, kSlice);
}

absl::StatusOr<std::span<const absl::string_view>> RecordReader::Next() {
  line_ = next_line_;
  ended_ = false;
  text_.clear();
  ends_.clear();
  cells_.clear();
  absl::string_view line = TakeLine(rest_);
  ++next_line_;
  if (line.size() < kMostColumns && line.find('"') == absl::string_view::npos) return Split(line);
  RETURN_IF_ERROR(Feed(line));
  for (; parser_.quoted != 0 && !rest_.empty(); ++next_line_)
    RETURN_IF_ERROR(Feed(TakeLine(rest_)));
  if (!ended_ && rest_.empty() && csv_fini(&parser_, OnCell, OnRecord, this) != 0) {
    return BadInput(
        "line ", line_,
        " opens a quote that is never closed; close it, or check whether the file is cut short");
  }
  size_t begin = 0;
  for (const size_t end : ends_) {
    cells_.push_back(Trim({text_.data() + begin, end - begin}));
    begin = end;
  }
  return cells_;
}

// Most lines have no quote and are too short to pass a limit. Their cells need no copy.
std::span<const absl::string_view> RecordReader::Split(absl::string_view line) {
  const char separator = static_cast<char>(csv_get_delim(&parser_));
  const char* start = line.begin();
  for (const char& byte : line) {
    if (byte != separator) continue;
    cells_.push_back(Trim({start, static_cast<size_t>(&byte - start)}));
    start = &byte + 1;
  }
  const absl::string_view last = Trim({start, static_cast<size_t>(line.end() - start)});
  if (!cells_.empty() || !last.empty()) cells_.push_back(last);
  return cells_;
}

absl::Status RecordReader::Feed(absl::string_view line) {
  for (size_t start = 0; start < line.size(); start += kSlice)
    RETURN_IF_ERROR(FeedSlice(line.substr(start, kSlice)));
  return absl::OkStatus();
}

absl::Status RecordReader::FeedSlice(absl::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(csv_parse(&parser_, bytes.data(), bytes.size(), OnCell, OnRecord, this));
    if (bytes.empty()) break;
    if (parser_.quoted != 0) {
      return BadInput("line ", line_,
                      " has a quote that is not closed at the end of its cell; a quote inside a "
                      "quoted cell must be doubled");
    }
    // In a cell without quotes around it, as in 5" nail, a quote is a character like any other.
    csv_set_opts(&parser_, 0);
    const size_t taken = csv_parse(&parser_, bytes.data(), 1, OnCell, OnRecord, this);
    csv_set_opts(&parser_, kStrict);
    if (taken == 0) return absl::ResourceExhaustedError("out of memory while reading the table");
    bytes.remove_prefix(1);
  }
  if (parser_.entry_pos > kLargestCell) {
    return BadInput("line ", line_, " has a cell longer than the limit of ", kLargestCell >> 20,
                    " MiB; shorten it, or close its quote");
  }
  if (ends_.size() > kMostColumns) {
    return BadInput("line ", line_, " has more columns than the limit of ", kMostColumns,
                    "; keep fewer");
  }
  return absl::OkStatus();
}

void RecordReader::OnCell(void* data, size_t size, void* self) {
  RecordReader& reader = *static_cast<RecordReader*>(self);
  reader.text_.append(static_cast<const char*>(data), size);
  reader.ends_.push_back(reader.text_.size());
}

void RecordReader::OnRecord(int /*terminator*/, void* self) {
  static_cast<RecordReader*>(self)->ended_ = true;
}

}  // namespace accrete
