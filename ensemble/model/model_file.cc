#include "ensemble/model/model_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "table/dataset.h"
#include "table/tensor.h"

namespace accrete {
namespace {

// Each version only added to what the one before could hold.
constexpr ArchiveFormat kFormat{
    .magic = "ACCRETE\n", .noun = "model file", .version = 5, .oldest_version = 2};

bool IsConsistent(const ModelFile& model) {
  const v1::Manifest& manifest = model.manifest;
  const auto has_weights = [&](const v1::Manifest::Member& member) {
    return member.weights_size() == manifest.heads_size();
  };
  const auto is_known = [](const v1::Column& column) {
    return v1::Column::Type_IsValid(column.type()) && HasSoundShape(column);
  };
  return CheckHeads(manifest.heads()).ok() && manifest.split().folds() > 0 &&
         std::ssize(model.folds) == int64_t{manifest.members_size()} * manifest.split().folds() &&
         std::ssize(model.earlier_models) == manifest.earlier_models_size() &&
         std::ranges::all_of(manifest.members(), has_weights) &&
         std::ranges::all_of(manifest.schema().columns(), is_known) &&
         !manifest.iterations().empty() && Winner(*manifest.iterations().rbegin()) != nullptr;
}

}  // namespace

Source StreamModel(const v1::Manifest& manifest, std::vector<Source> folds) {
  folds.insert(folds.begin(), Source::Of(Blob::Own(manifest.SerializeAsString())));
  return StreamArchive(kFormat, std::move(folds));
}

Blob PackModel(const ModelFile& model) {
  std::vector<Source> sections;
  for (const Blob& section : Joined<Blob>(model.folds, model.earlier_models))
    sections.push_back(Source::Of(section));
  std::string bytes;
  const auto append = [&](absl::string_view piece) {
    absl::StrAppend(&bytes, piece);
    return absl::OkStatus();
  };
  // Neither end can fail.
  StreamModel(model.manifest, std::move(sections)).write(append).IgnoreError();
  return Blob::Own(std::move(bytes));
}

absl::StatusOr<ModelFile> UnpackModel(const Blob& blob) {
  ASSIGN_OR_RETURN(const std::vector<Blob> sections, UnpackArchive(kFormat, blob));
  ModelFile model;
  const bool is_parsed = model.manifest.ParseFromString(std::string(sections[0].bytes()));
  const auto first_earlier =
      sections.end() -
      std::min<ptrdiff_t>(model.manifest.earlier_models_size(), std::ssize(sections) - 1);
  model.folds = {sections.begin() + 1, first_earlier};
  model.earlier_models = {first_earlier, sections.end()};
  if (!is_parsed || !IsConsistent(model)) {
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
