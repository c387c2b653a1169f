accrete_library(table
  SOURCES dataset.cc encode/encoder.cc encode/net_inputs.cc encode/tree_inputs.cc read/csv.cc
          read/text_table.cc schema/cells.cc schema/columns.cc schema/labels.cc schema/prepare.cc
          split/folds.cc
  PUBLIC accrete_base accrete_messages
  PRIVATE ${CSV_LIBRARY} FastFloat::fast_float ICU::uc)
