#ifndef ACCRETE_TABLE_DATASET_H_
#define ACCRETE_TABLE_DATASET_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "accrete/v1/table.pb.h"
#include "base/blob.h"
#include "table/heads.h"
#include "table/split/folds.h"
#include "table/table.h"

namespace accrete {

// The rows of a builder's own file. Only one that equals a row of the job has that one's fold.
struct OwnRows {
  Table table;
  Targets targets;
  Folds folds;
};

// What a job trains and validates on.
struct Dataset {
  v1::Schema schema;
  v1::Head head;
  Table table;
  Targets targets;
  v1::Split split;
  Folds folds;
  // Both by the name of their builder.
  std::map<std::string, OwnRows> own_rows;
  std::map<std::string, Blob> earlier_models;
  // If the job has one, a packed FoldModel: a net with one output, whose features fit this schema.
  Blob featurizer;
  v1::FeaturizerOutline featurizer_outline;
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

}  // namespace accrete

#endif  // ACCRETE_TABLE_DATASET_H_
