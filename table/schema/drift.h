#ifndef ACCRETE_TABLE_SCHEMA_DRIFT_H_
#define ACCRETE_TABLE_SCHEMA_DRIFT_H_

// Tells when a column has moved far from its training cells: by more than chance would take it,
// and by enough to matter. docs/retraining.md gives the bounds.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "base/blob.h"
#include "table/read/text_table.h"

namespace accrete {

// `fields`, here and below, are the cells as the column converts them.
v1::Profile MeasureProfile(const v1::Column& column, const Cells& cells,
                           std::span<const Blob> fields);

// One line that names the column, or nothing.
std::string DescribeDrift(const v1::Column& column, const Cells& cells,
                          std::span<const Blob> fields);

// A note of the first few lines that are not empty, if there are any.
std::optional<std::string> ListDrift(const std::string& file, std::vector<std::string> lines);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_DRIFT_H_
