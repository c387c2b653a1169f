#include "table/read/text_table.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"

namespace accrete {

absl::StatusOr<size_t> TextTable::Find(const std::string& name) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    return BadInput("there is no column ", Quote(name), "; the nearest are ",
                    NearestNames(name, names));
  }
  if (std::find(found + 1, names.end(), name) != names.end()) {
    return BadInput("two columns are named ", Quote(name), "; rename one");
  }
  return found - names.begin();
}

std::string TextTable::Place(size_t row, size_t column) const {
  return absl::StrCat("line ", lines[row], ", column ", Quote(names[column]));
}

}  // namespace accrete
