#include "ensemble/explain/explain.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "ensemble/explain/split_logits.h"
#include "ensemble/model/answers.h"
#include "subnetworks/heads/decision.h"
#include "subnetworks/heads/head.h"
#include "table/schema/categories.h"

namespace accrete {
namespace {

absl::StatusOr<HeadPart> FindHead(const v1::Head& joint, const std::optional<std::string>& name) {
  std::vector<std::string> names;
  for (const HeadPart& part : PartsOf(joint)) {
    if ((!name || part.head.name() == *name) && !LacksLabels(part.head.kind())) return part;
    names.push_back(part.head.name());
  }
  if (name && std::ranges::count(names, *name) == 0) {
    return BadInput("the model has no head ", Quote(*name), "; the nearest are ",
                    NearestNames(*name, names));
  }
  return BadInput("the head ", Quote(name.value_or(names.front())),
                  " gives a whole tensor, and no one answer to split among the columns; pass "
                  "--importance to see which columns it relies on");
}

// The class or tag that a head predicts, or the quantile that ends up as its middle one.
int PlaceOfAnswer(const v1::Head& head, const Head& link, std::span<const double> logits) {
  if (head.kind() == v1::Head::QUANTILE) {
    std::vector<Row> places = RowRange(0, logits.size());
    std::ranges::stable_sort(places, {}, [&](Row k) {
      return head.prior_quantiles(static_cast<int>(k)) + head.deviation() * logits[k];
    });
    return static_cast<int>(places[MiddleQuantile(head)]);
  }
  std::vector<double> predictions(link.prediction_width());
  link.Predict(logits, predictions);
  if (Decides(head)) return Decide(head.decision(), predictions);
  return static_cast<int>(std::ranges::max_element(predictions) - predictions.begin());
}

// Several classes' logits can all shift without any effect, so each counts from their mean.
void PointAt(const v1::Head& head, int place, std::span<double> direction) {
  if (head.kind() == v1::Head::BINARY) {
    direction[0] = place == 1 ? 1 : -1;
    return;
  }
  if (head.kind() == v1::Head::MULTICLASS) std::ranges::fill(direction, -1.0 / head.classes_size());
  direction[place] += 1;
}

double Dot(std::span<const double> one, std::span<const double> other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

// What a head of numbers predicts from one of its logits.
double NumberFrom(const v1::Head& head, const Head& link, int place, double logit) {
  if (head.kind() == v1::Head::QUANTILE)
    return head.prior_quantiles(place) + head.deviation() * logit;
  double number = 0;
  link.Predict({&logit, 1}, {&number, 1});
  return number;
}

// Members compute in floats. Their rounding is spread by size, so that the sum holds to a double's.
void Settle(double total, double& base, std::span<double> contributions) {
  double rest = total - base;
  double size = 0;
  for (const double contribution : contributions) {
    rest -= contribution;
    size += std::abs(contribution);
  }
  if (size <= std::abs(rest)) {
    base += rest;
    return;
  }
  for (double& contribution : contributions) contribution += rest * std::abs(contribution) / size;
}

// From shares of a logit to shares of a number. Where the link bends, all scale by the same slope.
void TurnToNumber(const v1::Head& head, const Head& link, int place, double logit, double& base,
                  std::span<double> contributions) {
  constexpr double kShortestStep = 1e-6;
  const auto number = [&](double at) { return NumberFrom(head, link, place, at); };
  const double step = std::abs(logit - base) < kShortestStep ? kShortestStep : logit - base;
  const double slope = (number(base + step) - number(base)) / step;
  for (double& contribution : contributions) contribution *= slope;
  base = number(base);
  Settle(number(logit), base, contributions);
}

}  // namespace

absl::StatusOr<Explanation> ExplainRows(const Model& model, const TextTable& text,
                                        const Table& table, const ExplainOptions& options) {
  ASSIGN_OR_RETURN(const HeadPart part, FindHead(model.head(), options.head));
  const v1::Head& head = part.head;
  std::optional<int> chosen;
  if (options.class_name && head.classes().empty())
    return BadInput(Quote(head.name()), " is a number, which has no classes; name none");
  if (options.class_name) {
    ASSIGN_OR_RETURN(chosen, FindClass(head, *options.class_name));
  }

  const std::unique_ptr<Head> link = MakeHead(head);
  const Matrix<double> logits = model.Logits(table);
  std::vector<int> places;
  Matrix<double> directions(table.rows, logits.columns());
  for (size_t row = 0; row < table.rows; ++row) {
    places.push_back(chosen ? *chosen : PlaceOfAnswer(head, *link, part.logits.Of(logits[row])));
    PointAt(head, places.back(), part.logits.Of(directions[row]));
  }
  ASSIGN_OR_RETURN(Shares shares, SplitLogits(model, text, table, directions));

  std::vector<std::string> classes;
  const std::vector<double> priors = PriorLogits(head);
  for (size_t row = 0; row < table.rows; ++row) {
    const double logit = Dot(directions[row], logits[row]);
    if (head.classes().empty()) {
      TurnToNumber(head, *link, places[row], logit, shares.bases[row], shares.contributions[row]);
      continue;
    }
    classes.push_back(head.classes(places[row]));
    Settle(logit, shares.bases[row], shares.contributions[row]);
    shares.bases[row] += Dot(part.logits.Of(directions[row]), priors);
  }
  return Explanation{head.name(), !head.classes().empty(), std::move(classes), std::move(shares)};
}

}  // namespace accrete
