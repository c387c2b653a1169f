#include "client/cli/kept_columns.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"

namespace accrete::cli {

absl::StatusOr<std::vector<const TextColumn*>> KeepColumns(const TextTable& input,
                                                           const std::vector<std::string>& keep,
                                                           std::vector<std::string>& names) {
  std::vector<const TextColumn*> kept;
  for (const std::string& name : keep) {
    ASSIGN_OR_RETURN(const size_t place, At("--keep", input.Find(name)));
    RETURN_IF_ERROR(At("--keep", input.CheckIsText(place)));
    if (std::ranges::count(names, name) > 0) {
      return BadInput("--keep: the output already has a column ", Quote(name),
                      "; rename it or leave it out");
    }
    names.push_back(name);
    kept.push_back(&input.columns[place]);
  }
  return kept;
}

}  // namespace accrete::cli
