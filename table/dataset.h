#ifndef ACCRETE_TABLE_DATASET_H_
#define ACCRETE_TABLE_DATASET_H_

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "base/blob.h"
#include "table/split/folds.h"
#include "table/table.h"

namespace accrete {

// What a job trains and validates on.
struct Dataset {
  v1::Schema schema;
  v1::Head head;
  Table table;
  Targets targets;
  v1::Split split;
  Folds folds;
};

// Whether the label is a number that is never negative, as the log link needs.
bool HasPositiveLabel(const Dataset& dataset);

v1::DatasetHeader HeaderOf(const Dataset& dataset);

// It has no checksum of its own, as a blob is named by its hash.
Blob PackDataset(const Dataset& dataset);

// The table shares the bytes of `blob`. Every value is checked, so that code downstream can index
// by codes, labels and folds. InvalidArgument: the blob is damaged or inconsistent.
absl::StatusOr<Dataset> UnpackDataset(const Blob& blob);

// Takes the first section alone, and checks all that can be checked without the others.
absl::StatusOr<v1::DatasetHeader> UnpackHeader(const Blob& section);

// InvalidArgument: a stored head contradicts itself.
absl::Status CheckHead(const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_TABLE_DATASET_H_
