accrete_library(table
  SOURCES bagging.cc dataset.cc fields.cc heads.cc metric.cc tensor.cc
          tensor_labels.cc
          encode/category_features.cc encode/cross_fit.cc encode/derived_features.cc
          encode/encoder.cc encode/feature_list.cc encode/feature_store.cc encode/net_inputs.cc
          encode/number_features.cc
          encode/processors.cc
          encode/resample.cc encode/shared_features.cc
          encode/tensor_features.cc encode/text_features.cc
          encode/tree_inputs.cc
          read/csv.cc
          read/arrays.cc read/csv_layout.cc read/decode.cc read/decompress.cc
          read/example_message.cc
          read/examples.cc
          read/exif.cc
          read/idx.cc
          read/join.cc read/json_lines.cc
          read/npy.cc
          read/npz.cc
          read/picture_files.cc
          read/pictures.cc
          read/read.cc read/record_reader.cc
          read/tensor_cells.cc
          read/tensor_text.cc read/text_table.cc
          read/tfrecord.cc read/typed_columns.cc
          schema/categories.cc schema/columns.cc schema/convert.cc schema/dates.cc
          schema/decimal_mark.cc schema/drift.cc schema/inference.cc schema/label_column.cc
          schema/labels.cc schema/number_column.cc schema/numbers.cc schema/tags.cc
          schema/tensor_field.cc
          schema/tensor_inference.cc
          schema/tensor_values.cc schema/tokens.cc
          schema/typical.cc
          prepare/checks.cc prepare/events.cc prepare/leaks.cc prepare/pool_files.cc
          prepare/prepare.cc prepare/splitting.cc
          split/folds.cc split/rare_events.cc split/units.cc
  PUBLIC accrete_base accrete_messages
  PRIVATE accrete_spec ${CSV_LIBRARY} ${MAGIC_LIBRARY} FastFloat::fast_float ICU::i18n ICU::uc re2::re2
          PkgConfig::turbojpeg PkgConfig::zip PNG::PNG TBB::tbb ZLIB::ZLIB
          nlohmann_json::nlohmann_json zstd::libzstd_shared)
