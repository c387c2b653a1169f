#include "ensemble/model/model.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "ensemble/model/weights.h"
#include "table/schema/categories.h"
#include "table/schema/columns.h"

namespace accrete {
namespace {

absl::Status Damaged(absl::string_view evidence) {
  return BadInput("the model file is damaged (", evidence, "); get a fresh copy of it");
}

bool HasWeight(const v1::HeadWeights& weights) {
  return std::ranges::any_of(weights.values(), [](double weight) { return weight != 0; });
}

// For each logit of `wanted`, the place of its prediction among those of `own`.
absl::StatusOr<std::vector<size_t>> MatchLogits(const v1::Head& own, const v1::Head& wanted) {
  const absl::Status unlike =
      BadInput("its head ", Quote(own.name()), " differs from the job's ", Quote(wanted.name()),
               " in kind, classes or quantiles; use a model of the same label");
  if (own.kind() != wanted.kind() || LacksLabels(own.kind()) ||
      own.classes_size() != wanted.classes_size() ||
      !std::ranges::equal(own.levels(), wanted.levels())) {
    return unlike;
  }
  std::vector<size_t> places;
  const CategoryIndex index(own.classes());
  for (int k = 0; k < LogitWidth(wanted); ++k) {
    const int code = wanted.kind() == v1::Head::BINARY ? 1 : k;
    const double place = IsQuantity(wanted.kind()) ? k : index.Find(wanted.classes(code));
    if (std::isnan(place)) return unlike;
    places.push_back(static_cast<size_t>(place));
  }
  return places;
}

}  // namespace

absl::StatusOr<std::vector<size_t>> MatchHeads(const v1::Head& own, const v1::Head& wanted) {
  std::vector<size_t> places;
  for (const HeadPart& part : PartsOf(wanted)) {
    const size_t before = places.size();
    size_t first = 0;
    for (const HeadPart& other : PartsOf(own)) {
      if (places.size() == before && (other.head.name() == part.head.name() ||
                                      (own.parts().empty() && wanted.parts().empty()))) {
        ASSIGN_OR_RETURN(const std::vector<size_t> matched, MatchLogits(other.head, part.head));
        for (const size_t place : matched) places.push_back(first + place);
      }
      first += PredictionSlices({other}).front().size;
    }
    if (places.size() == before)
      return BadInput("it has no head ", Quote(part.head.name()), "; use a model that has");
  }
  return places;
}

std::vector<std::string> ForeignMembers(const v1::Manifest& manifest) {
  std::vector<std::string> names;
  for (const std::string& name : manifest.spec().foreign_members()) {
    const auto found =
        std::ranges::find(manifest.members(), "t0_" + name, &v1::Manifest::Member::name);
    if (found != manifest.members().end() && std::ranges::any_of(found->weights(), HasWeight))
      names.push_back(name);
  }
  return names;
}

absl::Status RefuseForeignMembers(const v1::Manifest& manifest) {
  const std::vector<std::string> names = ForeignMembers(manifest);
  if (names.empty()) return absl::OkStatus();
  return BadInput("the member ", Quote(names.front()),
                  " is a scikit-learn estimator, which a model file does not hold; use the Python "
                  "estimator that was fitted, or fit without that member");
}

size_t RowsAtOnce(const Predictor& predictor, size_t logits) {
  constexpr size_t kMostValues = size_t{1} << 23;
  const auto& entries = predictor.features().entries();
  const size_t features =
      entries.empty() ? 0 : entries.back().first_place + entries.back().encoder.width();
  return std::clamp<size_t>(std::bit_floor(kMostValues / (features + 2 * logits)), 16, 1024);
}

Model::Model(const v1::Manifest& manifest, Responder responder)
    : schema_(manifest.schema()),
      head_(JoinHeads(manifest.heads())),
      weighs_last_layers_(manifest.weighs_last_layers()),
      predictor_(schema_, head_),
      responder_(std::move(responder)) {
  for (const HeadPart& part : PartsOf(head_)) logits_.push_back(part.logits);
}

absl::StatusOr<Model> Model::Load(const ModelFile& file, int depth) {
  RETURN_IF_ERROR(RefuseForeignMembers(file.manifest));
  return LoadWithForeignMembers(file, depth);
}

absl::StatusOr<Model> Model::LoadWithForeignMembers(const ModelFile& file, int depth) {
  if (depth >= kDeepest) {
    return BadInput("more than ", kDeepest,
                    " models would lie within each other; train one that holds no earlier model");
  }
  absl::StatusOr<Responder> responder =
      Responder::Create(file.manifest.schema(), JoinHeads(file.manifest.heads()));
  if (!responder.ok()) return Damaged(responder.status().message());
  Model model(file.manifest, *std::move(responder));
  const int folds = file.manifest.split().folds();
  for (int i = 0; i < std::ssize(file.folds); ++i) {
    const absl::Status added =
        model.AddFold(file.folds[i], file.manifest.members(i / folds), folds);
    if (!added.ok()) return Damaged(added.message());
  }
  RETURN_IF_ERROR(model.AddBiases(file.manifest));
  for (int i = 0; i < std::ssize(file.earlier_models); ++i) {
    ASSIGN_OR_RETURN(const ModelFile inner, UnpackModel(file.earlier_models[i]));
    ASSIGN_OR_RETURN(Model earlier, Load(inner, depth + 1));
    model.earlier_[file.manifest.earlier_models(i)] = std::make_shared<Model>(std::move(earlier));
  }
  return model;
}

absl::Status Model::AddFold(const Blob& fold, const v1::Manifest::Member& member, int folds) {
  if (std::ranges::none_of(member.weights(), HasWeight)) return absl::OkStatus();
  RETURN_IF_ERROR(predictor_.Add(
      fold, weighs_last_layers_ ? Predictor::Output::kLastLayers : Predictor::Output::kLogits));
  const std::vector<Slice>& inputs = predictor_.SlicesOf(weights_.size());
  std::vector<std::vector<double>>& shares = weights_.emplace_back();
  for (const v1::HeadWeights& weights : member.weights()) {
    const size_t head = shares.size();
    const size_t count = weights.values_size();
    const bool fits = weighs_last_layers_ ? count == inputs[head].size * logits_[head].size
                                          : count == 1 || count == logits_[head].size;
    if (!fits || head >= logits_.size()) return BadInput("a member's weights do not fit it");
    shares.emplace_back();
    for (const double weight : weights.values()) shares.back().push_back(weight / folds);
  }
  return absl::OkStatus();
}

absl::Status Model::AddBiases(const v1::Manifest& manifest) {
  for (const v1::HeadWeights& bias : manifest.biases())
    biases_.insert(biases_.end(), bias.values().begin(), bias.values().end());
  if (manifest.biases().empty()) biases_.resize(LogitWidth(head_));
  if (std::ssize(biases_) == LogitWidth(head_)) return absl::OkStatus();
  return Damaged("its biases do not fit its heads");
}

absl::StatusOr<Model> Model::Read(const std::string& path) {
  ASSIGN_OR_RETURN(const ModelFile file, ReadModelFile(path));
  return At(path, Load(file));
}

std::vector<std::string> Model::columns() const {
  std::vector<std::string> names = ColumnNames(schema_);
  for (const auto& [builder, earlier] : earlier_) {
    for (const std::string& name : earlier->columns()) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

absl::StatusOr<Table> Model::Convert(const TextTable& text, Rows rows,
                                     std::vector<std::string>* notes) const {
  ASSIGN_OR_RETURN(Table table, ApplySchema(schema_, text, rows, notes));
  for (const auto& [builder, earlier] : earlier_) {
    ASSIGN_OR_RETURN(const Matrix<double> predictions,
                     At("the model of " + Quote(builder), earlier->PredictFor(head_, text, rows)));
    FillPredictions(schema_, builder, predictions, table);
  }
  return table;
}

template <typename Take>
void Model::ForEachRow(const Table& table, const Take& take) const {
  const size_t count = RowsAtOnce(predictor_, biases_.size());
  tbb::parallel_for(size_t{0}, table.rows, count, [&](size_t begin) {
    Matrix<double> block = Logits(table, RowRange(begin, std::min(table.rows, begin + count)));
    for (size_t row = 0; row < block.rows(); ++row) {
      std::ranges::transform(block[row], biases_, block[row].begin(), std::plus());
      take(begin + row, block[row]);
    }
  });
}

Matrix<double> Model::Logits(const Table& table) const {
  Matrix<double> logits(table.rows, biases_.size());
  ForEachRow(table, [&](Row row, std::span<const double> own) {
    std::ranges::copy(own, logits[row].begin());
  });
  return logits;
}

void Model::AddLogits(size_t model, const Predictor::Encoded& rows, Matrix<double>& sum) const {
  const Matrix<float> outputs = predictor_.Run(model, rows);
  for (size_t head = 0; head < logits_.size(); ++head) {
    const Slice input = predictor_.SlicesOf(model)[head];
    for (size_t row = 0; row < rows.rows; ++row) {
      AddWeighted(weights_[model][head], weighs_last_layers_, input.Of(outputs[row]),
                  logits_[head].Of(sum[row]));
    }
  }
}

// The members run in parallel too, so that a few rows use every core. They add up in a fixed order.
Matrix<double> Model::Logits(const Table& table, Rows rows) const {
  const Predictor::Encoded encoded = predictor_.Encode(table, rows);
  return tbb::parallel_deterministic_reduce(
      tbb::blocked_range<size_t>(0, weights_.size(), 2),
      Matrix<double>(rows.size(), LogitWidth(head_)),
      [&](const tbb::blocked_range<size_t>& models, Matrix<double> sum) {
        for (size_t model = models.begin(); model < models.end(); ++model)
          AddLogits(model, encoded, sum);
        return sum;
      },
      [](Matrix<double> sum, const Matrix<double>& more) {
        std::ranges::transform(sum.values(), more.values(), sum.values().begin(), std::plus());
        return sum;
      });
}

Matrix<double> Model::Predict(const Table& table) const {
  Matrix<double> predictions(table.rows, responder_.width());
  ForEachRow(table, [&](Row row, std::span<const double> logits) {
    responder_.Respond(logits, table, row, predictions[row]);
  });
  return predictions;
}

absl::StatusOr<Matrix<double>> Model::PredictFor(const v1::Head& head, const TextTable& text,
                                                 Rows rows) const {
  ASSIGN_OR_RETURN(const std::vector<size_t> places, MatchHeads(head_, head));
  ASSIGN_OR_RETURN(const Table table, Convert(text, rows));
  const Matrix<double> own = Predict(table);
  Matrix<double> predictions(own.rows(), places.size());
  for (size_t row = 0; row < own.rows(); ++row) {
    for (size_t k = 0; k < places.size(); ++k) predictions[row][k] = own[row][places[k]];
  }
  return predictions;
}

}  // namespace accrete
