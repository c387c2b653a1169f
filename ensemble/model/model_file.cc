#include "ensemble/model/model_file.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/status.h"
#include "table/dataset.h"

namespace accrete {
namespace {

constexpr ArchiveFormat kFormat{.magic = "ACCRETE\n", .noun = "model file", .version = 2};

bool IsConsistent(const ModelFile& model) {
  const v1::Manifest& manifest = model.manifest;
  const auto has_scalar_weight = [](const v1::Manifest::Member& member) {
    return member.weights_size() == 1 && member.weights(0).values_size() == 1;
  };
  const auto is_known = [](const v1::Column& column) {
    return v1::Column::Type_IsValid(column.type()) && column.shape().empty();
  };
  return manifest.heads_size() == 1 && CheckHead(manifest.heads(0)).ok() &&
         manifest.split().folds() > 0 &&
         std::ssize(model.folds) == int64_t{manifest.members_size()} * manifest.split().folds() &&
         std::ranges::all_of(manifest.members(), has_scalar_weight) &&
         std::ranges::all_of(manifest.schema().columns(), is_known) &&
         !manifest.iterations().empty() && Winner(*manifest.iterations().rbegin()) != nullptr;
}

}  // namespace

Source StreamModel(const v1::Manifest& manifest, std::vector<Source> folds) {
  folds.insert(folds.begin(), Source::Of(Blob::Own(manifest.SerializeAsString())));
  return StreamArchive(kFormat, std::move(folds));
}

absl::StatusOr<ModelFile> UnpackModel(const Blob& blob) {
  ASSIGN_OR_RETURN(const std::vector<Blob> sections, UnpackArchive(kFormat, blob));
  ModelFile model{.folds = {sections.begin() + 1, sections.end()}};
  if (!model.manifest.ParseFromString(std::string(sections[0].bytes())) || !IsConsistent(model)) {
    return BadInput(
        "the model file is damaged (its manifest contradicts itself); get a fresh copy of it");
  }
  return model;
}

absl::StatusOr<ModelFile> ReadModelFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Blob blob, MapFile(path));
  return At(path, UnpackModel(blob));
}

}  // namespace accrete
