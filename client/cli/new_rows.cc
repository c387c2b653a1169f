#include "client/cli/new_rows.h"

#include "base/status.h"
#include "client/cli/terminal.h"
#include "table/metric.h"
#include "table/read/read.h"

namespace accrete::cli {

absl::StatusOr<TextTable> ReadRows(const std::vector<std::string>& paths,
                                   const std::vector<std::string>& columns) {
  ASSIGN_OR_RETURN(TextTable text, ReadTable(paths, columns));
  RETURN_IF_ERROR(text.AddUnusedKeys(columns));
  NoteAll(text.notes);
  return text;
}

absl::StatusOr<Table> Convert(const Model& model, const TextTable& text, Rows rows) {
  std::vector<std::string> notes;
  ASSIGN_OR_RETURN(Table table, model.Convert(text, rows, &notes));
  NoteAll(notes);
  return table;
}

absl::StatusOr<v1::Head> HeadUnder(const Model& model, std::optional<double> threshold) {
  v1::Head head = model.head();
  if (threshold) RETURN_IF_ERROR(FixThreshold(*threshold, head));
  return head;
}

}  // namespace accrete::cli
