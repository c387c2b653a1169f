#ifndef ACCRETE_TABLE_SCHEMA_DATES_H_
#define ACCRETE_TABLE_SCHEMA_DATES_H_

#include "accrete/v1/table.pb.h"
#include "table/read/text_table.h"
#include "table/schema/number_column.h"

namespace accrete {

// The values are seconds since 1970 in UTC. A time without a zone is taken for UTC, and a time of
// day alone for one on 1970-01-01.
struct DateReading : Reading {
  v1::Column::DateOrder order = v1::Column::UNSETTLED;
  bool has_zones = false;
  bool has_offsets = false;  // Zones other than UTC.
};

// Whether 03/04/2021 is in March or April is settled by the column's own cells, or else by `usual`.
DateReading ReadDates(const Cells& cells, v1::Column::DateOrder usual);

}  // namespace accrete

#endif  // ACCRETE_TABLE_SCHEMA_DATES_H_
