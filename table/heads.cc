#include "table/heads.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "base/numbers.h"
#include "base/status.h"
#include "table/metric.h"
#include "table/tensor.h"

namespace accrete {
namespace {

bool IsFraction(double value) { return value > 0 && value < 1; }

bool IsSound(const v1::Head& head) {
  const bool has_shares = head.class_shares_size() == head.classes_size() &&
                          std::ranges::all_of(head.class_shares(), IsPositive);
  const bool has_moments =
      head.classes().empty() && std::isfinite(head.mean()) && IsPositive(head.deviation());
  const bool has_tensor = IsTensor(head.tensor().type()) && HasSoundShape(head.tensor()) &&
                          head.classes().empty() && head.levels().empty() &&
                          std::ranges::all_of(head.tensor().deviations(), IsPositive);
  switch (head.kind()) {
    case v1::Head::BINARY:
      return head.classes_size() == 2 && has_shares;
    case v1::Head::MULTICLASS:
      return head.classes_size() >= 2 && has_shares;
    case v1::Head::MULTILABEL:
      return !head.classes().empty() && has_shares && !head.separators().empty() &&
             std::ranges::all_of(head.class_shares(), IsFraction);
    case v1::Head::REGRESSION:
      return has_moments;
    case v1::Head::POISSON:
      return has_moments && head.mean() > 0;
    case v1::Head::QUANTILE:
      return has_moments && !head.levels().empty() &&
             head.levels_size() == head.prior_quantiles_size() &&
             std::ranges::all_of(head.levels(), IsFraction) &&
             std::ranges::all_of(head.prior_quantiles(), [](double x) { return std::isfinite(x); });
    case v1::Head::RECONSTRUCTION:
      return has_tensor;
    case v1::Head::NEXT_STEP:
      return has_tensor && head.tensor().type() == v1::Column::SEQUENCE &&
             head.tensor().shape(0) > 1;
    default:
      return false;
  }
}

bool IsSound(const v1::Decision& decision, const v1::Head& head) {
  const int classes = head.kind() == v1::Head::MULTICLASS ? head.classes_size() : 0;
  return (!decision.has_threshold() || head.kind() == v1::Head::BINARY) &&
         decision.factors_size() == decision.offsets_size() &&
         (decision.factors().empty() || decision.factors_size() == classes) &&
         (decision.costs().empty() || decision.costs_size() == int64_t{classes} * classes);
}

bool IsLabelOf(const v1::Head& head, double label) {
  if (LacksLabels(head.kind())) return !std::isinf(label);
  if ((head.kind() == v1::Head::POISSON || FitsLog(head)) && label < 0) return false;
  if (IsQuantity(head.kind())) return std::isfinite(label);
  const int codes = head.kind() == v1::Head::MULTILABEL ? 2 : head.classes_size();
  return label >= 0 && label < codes && label == std::floor(label);
}

}  // namespace

bool HeadPart::IsIn(Labels row) const {
  Labels own = labels.Of(row);
  if (!LacksLabels(head.kind())) return !std::isnan(own.front());
  if (head.kind() == v1::Head::NEXT_STEP) own = own.subspan(head.tensor().shape(1));
  return !std::ranges::all_of(own, [](double label) { return std::isnan(label); });
}

v1::Head JoinHeads(const Heads& heads) {
  if (heads.size() == 1) return heads[0];
  v1::Head joint;
  *joint.mutable_parts() = heads;
  for (const v1::Head& head : heads) {
    absl::StrAppend(joint.mutable_name(), joint.name().empty() ? "" : ", ", head.name());
    joint.set_weight_column(head.weight_column());
  }
  return joint;
}

Heads ListHeads(const v1::Head& head) {
  Heads heads = head.parts();
  if (heads.empty()) *heads.Add() = head;
  return heads;
}

std::vector<HeadPart> PartsOf(const v1::Head& head) {
  std::vector<HeadPart> parts;
  Slice labels;
  Slice logits;
  const auto add = [&](const v1::Head& one) {
    labels = {labels.first + labels.size, static_cast<size_t>(LabelWidth(one))};
    logits = {logits.first + logits.size, static_cast<size_t>(LogitWidth(one))};
    parts.push_back({one, labels, logits});
  };
  if (head.parts().empty()) add(head);
  std::ranges::for_each(head.parts(), add);
  return parts;
}

PartTargets SelectPart(const Targets& targets, const HeadPart& part) {
  PartTargets selected{
      .targets = {.units_are_times = targets.units_are_times, .width = part.labels.size}};
  for (Row row = 0; row < targets.size(); ++row) {
    if (!part.IsIn(targets.of(row))) continue;
    const Labels labels = part.labels.Of(targets.of(row));
    selected.rows.push_back(row);
    for (const double label : labels) selected.targets.labels.push_back(label);
    selected.targets.weights.push_back(targets.weights[row]);
    selected.targets.units.push_back(targets.unit(row));
  }
  return selected;
}

int LabelWidth(const v1::Head& head) {
  if (LacksLabels(head.kind())) return static_cast<int>(SizeOf(GridOf(head.tensor())));
  if (head.parts().empty()) return head.kind() == v1::Head::MULTILABEL ? head.classes_size() : 1;
  int width = 0;
  for (const v1::Head& part : head.parts()) width += LabelWidth(part);
  return width;
}

int LogitWidth(const v1::Head& head) {
  if (head.kind() == v1::Head::MULTICLASS || head.kind() == v1::Head::MULTILABEL)
    return head.classes_size();
  if (head.kind() == v1::Head::QUANTILE) return head.levels_size();
  if (head.kind() == v1::Head::RECONSTRUCTION) return LabelWidth(head);
  if (head.kind() == v1::Head::NEXT_STEP) return 2 * LabelWidth(head);
  int width = 0;
  for (const v1::Head& part : head.parts()) width += LogitWidth(part);
  return std::max(width, 1);
}

const std::string& LabelColumnOf(const v1::Head& head) {
  return head.column().empty() ? head.name() : head.column();
}

bool IsQuantity(v1::Head::Kind kind) {
  return kind == v1::Head::REGRESSION || kind == v1::Head::QUANTILE || kind == v1::Head::POISSON;
}

bool LacksLabels(v1::Head::Kind kind) {
  return kind == v1::Head::RECONSTRUCTION || kind == v1::Head::NEXT_STEP;
}

bool HasPartWithoutLabels(const v1::Head& head) {
  return LacksLabels(head.kind()) ||
         std::ranges::any_of(head.parts(), LacksLabels, &v1::Head::kind);
}

bool HasLabels(const v1::Head& head) {
  if (head.parts().empty()) return !LacksLabels(head.kind());
  return !std::ranges::all_of(head.parts(), LacksLabels, &v1::Head::kind);
}

bool IsPlain(const v1::Head& head) {
  return head.kind() == v1::Head::BINARY || head.kind() == v1::Head::MULTICLASS ||
         head.kind() == v1::Head::REGRESSION;
}

std::vector<int> ClassesByShare(const v1::Head& head) {
  std::vector<int> codes(head.classes_size());
  std::iota(codes.begin(), codes.end(), 0);
  std::ranges::stable_sort(codes, std::greater(),
                           [&](int code) { return head.class_shares(code); });
  return codes;
}

bool Decides(const v1::Head& head) {
  return head.kind() == v1::Head::BINARY || head.kind() == v1::Head::MULTICLASS;
}

bool FitsMedian(const v1::Head& head) {
  return head.kind() == v1::Head::REGRESSION && head.metric().name() == v1::Metric::MAE;
}

bool FitsLog(const v1::Head& head) {
  return head.kind() == v1::Head::REGRESSION && head.metric().name() == v1::Metric::RMSLE;
}

double Standardize(const v1::Head& head, double label) {
  return ((FitsLog(head) ? std::log1p(label) : label) - head.mean()) / head.deviation();
}

absl::Status CheckHeads(const Heads& heads) {
  const auto is_sound = [&](const v1::Head& head) {
    return IsSound(head) && head.parts().empty() && IsSound(head.decision(), head) &&
           (!head.has_metric() || Applies(head.metric(), head)) &&
           (heads.size() == 1 ||
            (IsPositive(head.loss_weight()) && IsPositive(head.labelled_share())));
  };
  if (!heads.empty() && std::ranges::all_of(heads, is_sound)) return absl::OkStatus();
  return BadInput("the head does not describe a label");
}

bool AreLabelsOf(const v1::Head& head, const Targets& targets) {
  for (const HeadPart& part : PartsOf(head)) {
    for (size_t row = 0; row < targets.size(); ++row) {
      const Labels labels = part.labels.Of(targets.of(row));
      if (!head.parts().empty() && !part.IsIn(targets.of(row))) continue;
      if (!std::ranges::all_of(labels, [&](double one) { return IsLabelOf(part.head, one); }))
        return false;
    }
  }
  return true;
}

}  // namespace accrete
