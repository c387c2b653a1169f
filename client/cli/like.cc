#include "client/cli/like.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/model.h"
#include "ensemble/model/model_file.h"
#include "ensemble/search/recipe.h"
#include "proto/spec/resolve.h"
#include "table/schema/categories.h"
#include "table/schema/columns.h"

namespace accrete::cli {
namespace {

bool Has(const auto& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

// Lists the event, and any other class that is new, gone, or has moved by a fifth of its share.
std::vector<std::string> CompareClasses(const v1::Head& now, const v1::Head& then) {
  constexpr size_t kMostChanges = 8;
  const CategoryIndex earlier(then.classes());
  std::vector<std::string> changes;
  for (int k = now.kind() == v1::Head::BINARY ? 1 : 0; k < now.classes_size(); ++k) {
    const double place = earlier.Find(now.classes(k));
    const double before = std::isnan(place) ? 0 : then.class_shares(static_cast<int>(place));
    if (now.kind() != v1::Head::BINARY && std::abs(now.class_shares(k) - before) < before / 5)
      continue;
    changes.push_back(absl::StrFormat(
        "%s is %.3g%% of the rows (%s)", Quote(now.classes(k)), 100 * now.class_shares(k),
        before == 0 ? "new" : absl::StrFormat("was %.3g%%", 100 * before)));
  }
  const CategoryIndex later(now.classes());
  for (const std::string& name : then.classes()) {
    if (std::isnan(later.Find(name))) changes.push_back(Quote(name) + " is gone");
  }
  if (changes.size() > kMostChanges) {
    changes[kMostChanges] = absl::StrCat(changes.size() - kMostChanges, " more have changed");
    changes.resize(kMostChanges + 1);
  }
  return changes;
}

std::string CompareLabels(const v1::Head& now, const v1::Head& then) {
  if (now.kind() != then.kind() || FitsMedian(now) != FitsMedian(then) ||
      FitsLog(now) != FitsLog(then))
    return "";
  std::vector<std::string> changes = CompareClasses(now, then);
  if (IsQuantity(now.kind()) && now.mean() != 0) {
    changes.push_back(absl::StrFormat("the %s is %.7g (was %.7g)",
                                      FitsMedian(now) ? "median"
                                      : FitsLog(now)  ? "mean of log(1 + label)"
                                                      : "mean",
                                      now.mean(), then.mean()));
  }
  return changes.empty() ? ""
                         : absl::StrCat("\nIn ", Quote(LabelColumnOf(now)), ", ",
                                        absl::StrJoin(changes, ", "), ".");
}

// Programs that read the predictions expect the classes under the names that they had.
void Respell(const v1::Head& head, TextColumn& labels) {
  const CategoryIndex classes(head.classes());
  TextColumn respelled;
  for (size_t row = 0; row < labels.size(); ++row) {
    const double code = classes.Find(labels[row]);
    respelled.Append(std::isnan(code) ? labels[row] : head.classes(static_cast<int>(code)));
  }
  labels = std::move(respelled);
}

}  // namespace

absl::StatusOr<EarlierFit> EarlierFit::Read(const std::string& path) {
  ASSIGN_OR_RETURN(ModelFile file, At("--like", ReadModelFile(path)));
  RETURN_IF_ERROR(At("--like", RefuseForeignMembers(file.manifest)));
  EarlierFit earlier;
  earlier.path_ = path;
  earlier.manifest_ = std::move(file.manifest);
  return earlier;
}

absl::StatusOr<v1::JobSpec> EarlierFit::SpecUnder(const v1::JobSpec& given, bool has_validation,
                                                  bool needs_folds) const {
  v1::JobSpec spec = SpecLike(manifest_, given, /*keeps_split=*/!has_validation);
  // A new path to the featurizer's model keeps the layer, and --fine-tune keeps the path.
  if (given.has_featurizer()) {
    *spec.mutable_featurizer() = manifest_.spec().featurizer();
    spec.mutable_featurizer()->MergeFrom(given.featurizer());
  }
  if (needs_folds && spec.folds() == 1 && !given.has_folds()) spec.clear_folds();
  if (manifest_.split().kind() == v1::Split::VALIDATION_FILE && !has_validation &&
      !spec.has_group() && !spec.has_order_by() && !spec.has_folds()) {
    return BadInput(path_,
                    " was validated on a file; give a new one with --validation, or split by "
                    "--group, --order-by or a spec's `folds`");
  }
  return spec;
}

absl::Status EarlierFit::Align(TextTable& text, v1::JobSpec& spec) const {
  std::vector<std::string> wanted = LabelColumns(spec);
  for (const std::string& role : {spec.weight(), spec.group(), spec.order_by()}) {
    if (!role.empty()) wanted.push_back(role);
  }
  const size_t roles = wanted.size();
  for (const std::string& name : ColumnNames(schema())) {
    if (!Has(spec.ignore(), name) && !Has(std::span(wanted).first(roles), name))
      wanted.push_back(name);
  }
  RETURN_IF_ERROR(text.AddUnusedKeys(wanted));
  const absl::StatusOr<std::vector<size_t>> places = text.Match(wanted);
  if (!places.ok()) {
    return BadInput(
        places.status().message(), ". ", path_,
        " was fitted with it: put it back, or if it is an input, go without it by --ignore");
  }
  for (size_t i = 0; i < wanted.size(); ++i) text.names[(*places)[i]] = wanted[i];
  for (const v1::Head& head : manifest_.heads()) {
    const absl::StatusOr<size_t> place = text.Find(LabelColumnOf(head));
    if (Decides(head) && place.ok()) Respell(head, text.columns[*place]);
  }

  auto& columns = *spec.mutable_columns();
  columns.erase(std::remove_if(columns.begin(), columns.end(),
                               [&](const v1::ColumnSpec& column) {
                                 const auto& earlier = manifest_.spec().columns();
                                 return std::ranges::count(earlier, column.name(),
                                                           &v1::ColumnSpec::name) > 0 &&
                                        (Has(spec.ignore(), column.name()) ||
                                         !Has(text.names, column.name()));
                               }),
                columns.end());
  auto& ignored = *spec.mutable_ignore();
  ignored.erase(std::remove_if(ignored.begin(), ignored.end(),
                               [&](const std::string& name) {
                                 return !Has(text.names, name) &&
                                        (Has(manifest_.spec().ignore(), name) ||
                                         Has(ColumnNames(schema()), name));
                               }),
                ignored.end());
  return absl::OkStatus();
}

std::string EarlierFit::Adapt(const Dataset& dataset, v1::JobSpec& spec) const {
  std::string text = absl::StrCat(
      "Like ", path_, ", which trained on ", Count(manifest_.split().training_rows(), "row"),
      " (now ", dataset.split.training_rows(), "): ",
      spec.recipe().empty()
          ? "none of its members can be taken over, so the search starts afresh."
          : absl::StrCat("training ", Count(spec.recipe_size(), "member"), " again",
                         spec.iterations() == RecipeIterations(spec)
                             ? "."
                             : ", then searching on if the limit allows."));
  const std::vector<HeadPart> heads = PartsOf(dataset.head);
  for (int h = 0; h < std::min<int64_t>(std::ssize(heads), manifest_.heads_size()); ++h)
    text += CompareLabels(heads[h].head, manifest_.heads(h));
  if (HasPositiveLabel(dataset) || std::ranges::none_of(spec.recipe(), &v1::Builder::log_link))
    return text;
  for (v1::Builder& builder : *spec.mutable_recipe()) builder.set_log_link(false);
  return text + "\nThe label no longer suits a log link, so the members go without.";
}

}  // namespace accrete::cli
