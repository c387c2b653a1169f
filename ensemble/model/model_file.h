#ifndef ACCRETE_ENSEMBLE_MODEL_MODEL_FILE_H_
#define ACCRETE_ENSEMBLE_MODEL_MODEL_FILE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/model.pb.h"
#include "base/archive.h"
#include "base/blob.h"

namespace accrete {

// The contents of a model file. docs/model-format.md describes it.
struct ModelFile {
  v1::Manifest manifest;
  std::vector<Blob> folds;           // A packed FoldModel for each fold of each member, in order.
  std::vector<Blob> earlier_models;  // Whole model files, as the manifest lists them.
};

// The bytes of a model file, which reads its folds, and then its earlier models, as it is written.
Source StreamModel(const v1::Manifest& manifest, std::vector<Source> folds);

// The same in memory.
Blob PackModel(const ModelFile& model);

// InvalidArgument: not a model file, of a later format, or damaged.
absl::StatusOr<ModelFile> UnpackModel(const Blob& blob);

// The same for a file. Errors name it.
absl::StatusOr<ModelFile> ReadModelFile(const std::string& path);

// The candidate that won an iteration, or null if none could.
inline const v1::CandidateReport* Winner(const v1::IterationReport& iteration) {
  for (const v1::CandidateReport& candidate : iteration.candidates()) {
    if (candidate.included()) return &candidate;
  }
  return nullptr;
}

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_MODEL_FILE_H_
