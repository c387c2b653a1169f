#ifndef ACCRETE_TABLE_READ_CSV_LAYOUT_H_
#define ACCRETE_TABLE_READ_CSV_LAYOUT_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace accrete {

struct CsvLayout {
  char separator = ',';
  absl::string_view from_header;  // The text less any title.
  size_t header_line = 1;
};

// Finds the separator and the header: of the first records under each separator, the one with the
// most of the `expected` column names. Going by names, and not by how regular the rows look, means
// that a ragged file is refused and never misread as having a title.
CsvLayout FindCsvLayout(absl::string_view text, const std::vector<std::string>& expected);

}  // namespace accrete

#endif  // ACCRETE_TABLE_READ_CSV_LAYOUT_H_
