#ifndef ACCRETE_ENSEMBLE_ONNX_EXPORT_H_
#define ACCRETE_ENSEMBLE_ONNX_EXPORT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ensemble/model/model.h"

namespace accrete {

struct OnnxFile {
  std::string bytes;
  std::vector<std::string> notes;  // Where its answers can differ from the model's.
};

// One graph from source columns to predictions, as docs/onnx.md describes it.
// InvalidArgument: ONNX cannot express a column or a member, or the file would be too large.
absl::StatusOr<OnnxFile> ExportOnnx(const Model& model);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_ONNX_EXPORT_H_
