#ifndef ACCRETE_SERVER_INFERENCE_SERVED_MODEL_H_
#define ACCRETE_SERVER_INFERENCE_SERVED_MODEL_H_

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ensemble/model/model.h"
#include "server/inference/tensors.h"

namespace accrete {

// One version of a model, as the protocol sees it. It is immutable, so threads may share one.
class ServedModel {
 public:
  // Keeps its own copy of the bytes, so the file may then be overwritten in place.
  static absl::StatusOr<std::shared_ptr<const ServedModel>> Read(const std::string& path);
  ServedModel(std::string name, std::string version, Model model);

  // The file's name without its extension, in characters that a URL can hold.
  const std::string& name() const { return name_; }
  // The start of the file's SHA-256.
  const std::string& version() const { return version_; }

  struct Column {
    std::string name;
    std::string datatype;
    Answer example = "";  // Of an input: a usual value, or a gap.
    // Of one row's array, with -1 for a sequence's steps.
    std::vector<int64_t> shape;
  };
  std::vector<Column> Inputs() const;
  std::vector<Column> Outputs() const;

  // The loose names of the inputs that are vectors, sequences or images.
  const std::set<std::string>& tensor_columns() const { return tensor_columns_; }

  // The `wanted` outputs in that order, or all if none is named.
  absl::StatusOr<std::vector<OutputTensor>> Infer(const TextTable& text,
                                                  const std::vector<std::string>& wanted) const;

 private:
  absl::StatusOr<std::vector<size_t>> PlacesOf(const std::vector<std::string>& wanted) const;
  absl::Status CheckSize(size_t rows) const;

  const std::string name_;
  const std::string version_;
  const Model model_;
  const std::vector<HeadPart> heads_;
  const std::vector<AnswerColumn> columns_;
  std::set<std::string> tensor_columns_;
  size_t tensor_values_ = 0;  // The most that one row has.
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_SERVED_MODEL_H_
