#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/spec/layer_order.h"
#include "proto/spec/options.h"
#include "proto/spec/parts.h"
#include "proto/spec/resolve.h"

namespace accrete {
namespace {

absl::Status CheckForeignMembers(const v1::JobSpec& spec) {
  std::set<std::string> names;
  for (const v1::Builder* builder : BuildersOf(spec)) names.insert(builder->name());
  for (const std::string& name : spec.foreign_members()) {
    if (IsPlainName(name) && names.insert(name).second) continue;
    return BadInput("the member ", Quote(name),
                    " needs a name of its own, of letters, digits, '_' and '-'");
  }
  if (HasMonotoneColumns(spec) || !spec.families().empty() || spec.has_max_size() ||
      spec.has_max_latency()) {
    return BadInput(
        "a foreign member cannot be held to monotone columns, families or bounds on the model; "
        "leave those out, or the member");
  }
  // Its predictions for one fold's training rows come from models that saw that fold's others.
  if (UsesTrainingRows(spec.mixing(), spec.selection()) ||
      std::ranges::any_of(NetsOf(spec), &v1::NetRecipe::has_distillation)) {
    return BadInput(
        "a foreign member predicts only held-out rows; leave out `distillation`, matrix weights "
        "and `rows: training`");
  }
  return absl::OkStatus();
}

absl::Status CheckUserMetrics(const v1::JobSpec& spec) {
  if (spec.heads_size() > 1) return BadInput("`user_metrics` need a job with one head");
  if (WeighsLastLayers(spec))
    return BadInput("`user_metrics` need held-out predictions, which matrix weights lack");
  const v1::SelectionSpec::Evaluator& evaluator = spec.selection().evaluator();
  RETURN_IF_ERROR(
      At("selection.evaluator",
         RefuseOptions(evaluator, {"steps"}, "`user_metrics` score all held-out rows")));
  if (evaluator.rows() != v1::MixingSpec::TRAINING) return absl::OkStatus();
  return BadInput("`user_metrics` score held-out rows; select on those");
}

}  // namespace

absl::Status CheckUserCode(const v1::JobSpec& spec) {
  if (!spec.foreign_members().empty()) RETURN_IF_ERROR(CheckForeignMembers(spec));
  if (spec.user_metrics()) RETURN_IF_ERROR(CheckUserMetrics(spec));
  if (HasUserCode(spec) && (spec.lookahead() > 0 || !spec.replay().empty()))
    return BadInput(
        "user code answers one iteration at a time; leave out `lookahead` and `replay`");
  return absl::OkStatus();
}

bool HasUserCode(const v1::JobSpec& spec) {
  return spec.generator().has_user() || spec.user_metrics() || !spec.foreign_members().empty();
}

bool SelectsByUserMetric(const v1::JobSpec& spec) {
  const std::string& name = spec.selection().evaluator().metric();
  v1::Metric::Name known{};
  return spec.user_metrics() && name != "adanet_loss" && name != "loss" &&
         !(name == absl::AsciiStrToLower(name) &&
           v1::Metric::Name_Parse(absl::AsciiStrToUpper(name), &known));
}

}  // namespace accrete
