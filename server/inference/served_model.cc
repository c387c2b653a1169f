#include "server/inference/served_model.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/tensor.h"

namespace accrete {
namespace {

constexpr size_t kVersionDigits = 12;
constexpr size_t kMostAnswers = 2'000'000;
// A small file may be resized to a large image, so the size of a request does not bound these.
constexpr size_t kMostTensorValues = 32'000'000;

std::string NameOf(const std::string& path) {
  std::string name = std::filesystem::path(path).stem();
  std::ranges::replace_if(
      name,
      [](char letter) { return !absl::ascii_isalnum(letter) && letter != '-' && letter != '.'; },
      '_');
  return name;
}

// Its own columns, and then those that only its earlier models have.
void GatherColumns(const Model& model, std::map<std::string, const v1::Column*>& columns) {
  for (const v1::Column& column : model.schema().columns()) columns.emplace(column.name(), &column);
  for (const auto& [builder, earlier] : model.earlier()) GatherColumns(*earlier, columns);
}

ServedModel::Column DescribeTensor(const v1::Column& column) {
  ServedModel::Column input{
      column.name(), "FP32", 0.0, {column.shape().begin(), column.shape().end()}};
  if (column.type() == v1::Column::SEQUENCE) input.shape.front() = -1;
  return input;
}

ServedModel::Column Describe(const v1::Column& column) {
  if (IsTensor(column.type())) return DescribeTensor(column);
  const bool is_number =
      column.type() == v1::Column::NUMBER && column.number_format().unit().empty();
  ServedModel::Column input{column.name(), is_number ? kNumberType : kTextType};
  const auto& quantiles = column.profile().quantiles();
  const double median = quantiles.empty() ? kGap : quantiles[quantiles.size() / 2];
  const std::string& unit = column.number_format().unit();
  if (is_number) {
    input.example = median;
  } else if (column.type() == v1::Column::CATEGORY && !column.categories().empty()) {
    input.example = column.categories(0);
  } else if (column.type() == v1::Column::DATE) {
    input.example = "2025-12-31T12:00:00Z";
  } else if (!unit.empty() && std::isfinite(median)) {
    input.example = absl::StrCat(unit == "%" ? 100 * median : median, " ", unit);
  }
  return input;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ServedModel>> ServedModel::Read(const std::string& path) {
  ASSIGN_OR_RETURN(const Blob bytes, ReadFile(path));
  ASSIGN_OR_RETURN(const ModelFile file, At(path, UnpackModel(bytes)));
  ASSIGN_OR_RETURN(Model model, At(path, Model::Load(file)));
  return std::make_shared<const ServedModel>(
      NameOf(path), Hash(bytes.bytes()).substr(0, kVersionDigits), std::move(model));
}

ServedModel::ServedModel(std::string name, std::string version, Model model)
    : name_(std::move(name)),
      version_(std::move(version)),
      model_(std::move(model)),
      heads_(PartsOf(model_.head())),
      columns_(AnswerColumns(heads_)) {
  std::map<std::string, const v1::Column*> columns;
  GatherColumns(model_, columns);
  for (const auto& [column_name, column] : columns) {
    if (!IsTensor(column->type())) continue;
    tensor_columns_.insert(LooseName(column_name));
    tensor_values_ += SizeOf(GridOf(*column));
  }
}

std::vector<ServedModel::Column> ServedModel::Inputs() const {
  std::map<std::string, const v1::Column*> columns;
  GatherColumns(model_, columns);
  std::vector<Column> inputs;
  for (const std::string& name : model_.columns()) inputs.push_back(Describe(*columns[name]));
  return inputs;
}

std::vector<ServedModel::Column> ServedModel::Outputs() const {
  std::vector<Column> outputs;
  outputs.reserve(columns_.size());
  for (const AnswerColumn& column : columns_)
    outputs.push_back({column.name, column.is_text ? kTextType : kNumberType});
  return outputs;
}

absl::StatusOr<std::vector<size_t>> ServedModel::PlacesOf(
    const std::vector<std::string>& wanted) const {
  std::vector<size_t> places(wanted.empty() ? columns_.size() : 0);
  std::iota(places.begin(), places.end(), 0);
  for (const std::string& name : wanted) {
    const size_t place = std::ranges::find(columns_, name, &AnswerColumn::name) - columns_.begin();
    if (place == columns_.size()) {
      std::vector<std::string> names(columns_.size());
      std::ranges::transform(columns_, names.begin(), &AnswerColumn::name);
      return BadInput("the model has no output ", Quote(name), "; the nearest are ",
                      NearestNames(name, names));
    }
    if (std::ranges::count(places, place) > 0)
      return BadInput("the request asks for the output ", Quote(name), " twice; ask once");
    places.push_back(place);
  }
  return places;
}

absl::Status ServedModel::CheckSize(size_t rows) const {
  const auto refuse = [](const std::string& size, size_t most_rows) {
    return absl::ResourceExhaustedError(absl::StrCat("the model has ", size,
                                                     ", so a request may have ", most_rows,
                                                     " rows; send them in several requests"));
  };
  if (rows * columns_.size() > kMostAnswers)
    return refuse(Count(columns_.size(), "output"), kMostAnswers / columns_.size());
  if (rows > 1 && rows * tensor_values_ > kMostTensorValues) {
    return refuse(absl::StrCat(tensor_values_, " values in a row's tensors"),
                  std::max<size_t>(kMostTensorValues / tensor_values_, 1));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<OutputTensor>> ServedModel::Infer(
    const TextTable& text, const std::vector<std::string>& wanted) const {
  ASSIGN_OR_RETURN(const std::vector<size_t> places, PlacesOf(wanted));
  RETURN_IF_ERROR(CheckSize(text.rows()));
  ASSIGN_OR_RETURN(const Table table, model_.Convert(text, RowRange(0, text.rows())));
  const Matrix<double> predictions = model_.Predict(table);
  std::vector<OutputTensor> outputs(places.size());
  for (size_t i = 0; i < places.size(); ++i) outputs[i].column = columns_[places[i]];
  for (size_t row = 0; row < predictions.rows(); ++row) {
    std::vector<Answer> answers = Answers(heads_, predictions[row]);
    for (size_t i = 0; i < places.size(); ++i)
      outputs[i].values.push_back(std::move(answers[places[i]]));
  }
  return outputs;
}

}  // namespace accrete
