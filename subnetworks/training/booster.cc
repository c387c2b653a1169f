#include "subnetworks/training/booster.h"

#include <xgboost/c_api.h>

#include <algorithm>
#include <limits>
#include <new>
#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "subnetworks/training/forest_builder.h"

namespace accrete {
namespace {

absl::Status Check(int code) {
  if (code == 0) return absl::OkStatus();
  const absl::string_view error = XGBGetLastError();  // A stack trace follows its first line.
  // Its C API gives no other sign of which exception it has caught.
  if (error == std::bad_alloc().what()) throw std::bad_alloc();
  return absl::InternalError(absl::StrCat("XGBoost failed: ", error.substr(0, error.find('\n'))));
}

using Handle = std::shared_ptr<void>;

// Sorts every `step`-th row into bins, which then take a byte or two for a cell. The cuts are those
// of `like`, unless it is null.
absl::StatusOr<Handle> BinRows(const Matrix<float>& features, size_t step, int bins,
                               const Handle& like) {
  struct OneBatch {
    std::string array;
    DMatrixHandle proxy = nullptr;
    bool given = false;
  } batch{
      ArrayInterface(features.values().data(), features.rows() / step, features.columns(), step)};
  RETURN_IF_ERROR(Check(XGProxyDMatrixCreate(&batch.proxy)));
  const Handle proxy(batch.proxy, XGDMatrixFree);
  const auto reset = [](DataIterHandle own) { static_cast<OneBatch*>(own)->given = false; };
  const auto next = [](DataIterHandle own) {
    OneBatch& one = *static_cast<OneBatch*>(own);
    return static_cast<int>(!std::exchange(one.given, true) &&
                            XGProxyDMatrixSetDataDense(one.proxy, one.array.c_str()) == 0);
  };
  const std::string config =
      absl::StrCat(R"({"missing": NaN, "nthread": 1, "max_bin": )", bins, "}");
  DMatrixHandle matrix = nullptr;
  RETURN_IF_ERROR(Check(XGQuantileDMatrixCreateFromCallback(&batch, batch.proxy, like.get(), reset,
                                                            next, config.c_str(), &matrix)));
  return Handle(matrix, XGDMatrixFree);
}

// Finding the cuts is the slow part, and a sample of a large table finds much the same ones.
absl::StatusOr<Handle> BinRows(const Matrix<float>& features, int bins) {
  constexpr size_t kSample = 50'000;
  Handle sample;
  if (const size_t step = features.rows() / kSample; step > 1) {
    // An odd step does not fall in with rows that alternate.
    ASSIGN_OR_RETURN(sample, BinRows(features, step | 1, bins, nullptr));
  }
  return BinRows(features, 1, bins, sample);
}

// Copies a tree breadth first, which skips pruned nodes.
void AppendTree(const nlohmann::json& tree, int output, ForestBuilder& forest) {
  const nlohmann::json& lefts = tree.at("left_children");
  const nlohmann::json& rights = tree.at("right_children");
  const nlohmann::json& features = tree.at("split_indices");
  const nlohmann::json& conditions = tree.at("split_conditions");  // At a leaf, its value.
  const nlohmann::json& defaults = tree.at("default_left");
  const nlohmann::json& covers = tree.at("sum_hessian");

  forest.BeginTree(output);
  std::vector<int> queue = {0};
  for (size_t next = 0; next < queue.size(); ++next) {
    const int node = queue[next];
    const auto condition = conditions.at(node).get<float>();
    const auto cover = covers.at(node).get<double>();
    if (lefts.at(node).get<int>() < 0) {
      forest.AddLeaf({&condition, 1}, cover);
    } else {
      forest.AddSplit(features.at(node).get<int>(), condition, defaults.at(node).get<int>() != 0,
                      cover);
      queue.push_back(lefts.at(node).get<int>());
      queue.push_back(rights.at(node).get<int>());
    }
  }
}

// Appends a saved model's trees for as long as more are `wanted`, and counts that down.
absl::Status AppendTrees(const Blob& slice, size_t& wanted, ForestBuilder& forest) {
  try {
    const nlohmann::json saved = nlohmann::json::from_ubjson(slice.bytes());
    const nlohmann::json& model = saved.at("learner").at("gradient_booster").at("model");
    for (size_t tree = 0; tree < model.at("trees").size() && wanted > 0; ++tree, --wanted)
      AppendTree(model.at("trees").at(tree), model.at("tree_info").at(tree).get<int>(), forest);
  } catch (const nlohmann::json::exception& error) {
    return absl::InternalError(absl::StrCat("cannot read XGBoost's trees: ", error.what()));
  }
  return absl::OkStatus();
}

std::vector<float> Repeated(const std::vector<float>& row, size_t rows) {
  std::vector<float> values;
  for (size_t i = 0; i < rows; ++i) values.insert(values.end(), row.begin(), row.end());
  return values;
}

}  // namespace

absl::StatusOr<Booster> Booster::Create(const Data& data, const Options& options) {
  // This setting is per thread. XGBoost would otherwise write warnings to the terminal.
  RETURN_IF_ERROR(Check(XGBSetGlobalConfig(R"({"verbosity": 0})")));
  Booster made;
  made.prior_.assign(data.prior.begin(), data.prior.end());
  made.objective_ = data.objective;
  made.features_ = data.features.columns();
  ASSIGN_OR_RETURN(made.training_.matrix, BinRows(data.features, data.bins));
  made.training_.margins = Repeated(made.prior_, data.features.rows());
  void* training = made.training_.matrix.get();
  RETURN_IF_ERROR(
      Check(XGDMatrixSetFloatInfo(training, "label", data.labels.data(), data.labels.size())));
  RETURN_IF_ERROR(
      Check(XGDMatrixSetFloatInfo(training, "weight", data.weights.data(), data.weights.size())));

  if (const Matrix<float>& rows = data.watched; rows.rows() > 0) {
    DMatrixHandle watched = nullptr;
    RETURN_IF_ERROR(
        Check(XGDMatrixCreateFromMat_omp(rows.values().data(), rows.rows(), rows.columns(),
                                         std::numeric_limits<float>::quiet_NaN(), &watched, 1)));
    made.watched_ = {Handle(watched, XGDMatrixFree), Repeated(made.prior_, rows.rows())};
  }
  made.options_ = {{"nthread", "1"},
                   {"tree_method", "hist"},
                   {"max_bin", absl::StrCat(data.bins)},
                   {"max_leaves", absl::StrCat(ForestBuilder::kMostLeaves)}};
  made.options_.insert(made.options_.end(), options.begin(), options.end());
  return made;
}

absl::Status Booster::BeginStretch() {
  // XGBoost caches the predictions of the matrices named here, so a round walks only its own trees.
  std::vector<DMatrixHandle> cached;
  for (const Examples* examples : {&training_, &watched_}) {
    if (examples->matrix == nullptr) continue;
    cached.push_back(examples->matrix.get());
    RETURN_IF_ERROR(Check(XGDMatrixSetFloatInfo(
        cached.back(), "base_margin", examples->margins.data(), examples->margins.size())));
  }
  BoosterHandle booster = nullptr;
  RETURN_IF_ERROR(Check(XGBoosterCreate(cached.data(), cached.size(), &booster)));
  booster_ = Handle(booster, XGBoosterFree);
  for (const auto& [name, value] : options_)
    RETURN_IF_ERROR(Check(XGBoosterSetParam(booster, name.c_str(), value.c_str())));
  if (rounds_ == 0) return absl::OkStatus();
  return Check(XGBoosterSetParam(booster, "seed", absl::StrCat(seed_).c_str()));
}

absl::Status Booster::AddRound() {
  if (is_between_stretches()) RETURN_IF_ERROR(BeginStretch());
  const int round = rounds_++ - earlier_rounds_;
  if (!objective_)
    return Check(XGBoosterUpdateOneIter(booster_.get(), round, training_.matrix.get()));
  ASSIGN_OR_RETURN(const std::span<const float> outputs, Margins(training_));
  std::vector<float> gradients(outputs.size());
  std::vector<float> curvatures(outputs.size());
  objective_(outputs, gradients, curvatures);
  return Check(XGBoosterBoostOneIter(booster_.get(), training_.matrix.get(), gradients.data(),
                                     curvatures.data(), gradients.size()));
}

absl::Status Booster::EndStretch(uint32_t seed) {
  for (Examples* examples : {&training_, &watched_}) {
    if (examples->matrix == nullptr) continue;
    ASSIGN_OR_RETURN(const std::span<const float> margins, Margins(*examples));
    std::ranges::copy(margins, examples->margins.begin());
  }
  ASSIGN_OR_RETURN(const std::vector<Blob> slices, SaveSlices(rounds_ - earlier_rounds_));
  slices_.insert(slices_.end(), slices.begin(), slices.end());
  earlier_rounds_ = rounds_;
  seed_ = seed;
  booster_.reset();
  return absl::OkStatus();
}

void Booster::Carry(Checkpoint& checkpoint) {
  checkpoint.Carry(std::span(training_.margins), std::span(watched_.margins), rounds_,
                   earlier_rounds_, slices_, seed_);
}

absl::StatusOr<std::span<const float>> Booster::Margins(const Examples& examples) {
  constexpr const char* kMargins =
      R"({"type": 1, "training": false, "iteration_begin": 0, "iteration_end": 0, "strict_shape": true})";
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* margins = nullptr;
  RETURN_IF_ERROR(Check(XGBoosterPredictFromDMatrix(booster_.get(), examples.matrix.get(), kMargins,
                                                    &shape, &dimensions, &margins)));
  return std::span(margins, examples.margins.size());
}

absl::StatusOr<Matrix<float>> Booster::WatchedOutputs() {
  ASSIGN_OR_RETURN(const std::span<const float> margins, Margins(watched_));
  const size_t width = prior_.size();
  Matrix<float> logits(margins.size() / width, width);
  for (size_t row = 0; row < logits.rows(); ++row) {
    for (size_t k = 0; k < width; ++k) logits[row][k] = margins[row * width + k] - prior_[k];
  }
  return logits;
}

absl::StatusOr<std::vector<double>> Booster::Gains() {
  bst_ulong count = 0;
  const char** names = nullptr;  // "f0" and so on, of the features that have been used.
  bst_ulong dimensions = 0;
  const bst_ulong* shape = nullptr;
  const float* scores = nullptr;
  RETURN_IF_ERROR(
      Check(XGBoosterFeatureScore(booster_.get(), R"({"importance_type": "total_gain"})", &count,
                                  &names, &dimensions, &shape, &scores)));
  std::vector<double> gains(features_);
  for (size_t i = 0; i < count; ++i) {
    if (size_t feature = 0; absl::SimpleAtoi(names[i] + 1, &feature)) gains.at(feature) = scores[i];
  }
  return gains;
}

absl::StatusOr<std::vector<Blob>> Booster::SaveSlices(int rounds) {
  // A parsed model is a hundred times the size of its trees, so they come over a few at a time.
  constexpr int kRoundsPerSlice = 32;
  std::vector<Blob> slices;
  for (int begin = 0; begin < rounds; begin += kRoundsPerSlice) {
    BoosterHandle handle = nullptr;
    RETURN_IF_ERROR(Check(XGBoosterSlice(booster_.get(), begin,
                                         std::min(rounds, begin + kRoundsPerSlice), 1, &handle)));
    const Handle slice(handle, XGBoosterFree);
    bst_ulong size = 0;
    const char* bytes = nullptr;
    // The binary form holds floats exactly.
    RETURN_IF_ERROR(
        Check(XGBoosterSaveModelToBuffer(handle, R"({"format": "ubj"})", &size, &bytes)));
    slices.push_back(Blob::Own(std::string(bytes, size)));
  }
  return slices;
}

absl::StatusOr<Forest> Booster::ToForest(int rounds) {
  ASSIGN_OR_RETURN(std::vector<Blob> slices, SaveSlices(rounds - earlier_rounds_));
  slices.insert(slices.begin(), slices_.begin(), slices_.end());
  ForestBuilder forest(/*leaf_width=*/1);
  size_t wanted = rounds * prior_.size();
  for (const Blob& slice : slices) {
    if (wanted > 0) RETURN_IF_ERROR(AppendTrees(slice, wanted, forest));
  }
  return std::move(forest).Finish(/*factor=*/1);
}

std::string ArrayInterface(const float* values, size_t rows, size_t columns, size_t step) {
  return absl::StrCat(R"({"version": 3, "typestr": "<f4", "data": [)",
                      reinterpret_cast<uintptr_t>(values), R"(, true], "shape": [)", rows, ", ",
                      columns, R"(], "strides": [)", step * columns * sizeof(float), ", 4]}");
}

}  // namespace accrete
