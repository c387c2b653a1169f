#include "subnetworks/training/booster.h"

#include <xgboost/c_api.h>

#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/status.h"

namespace accrete {
namespace {

absl::Status Check(int code) {
  if (code == 0) return absl::OkStatus();
  const absl::string_view error = XGBGetLastError();  // A stack trace follows its first line.
  return absl::InternalError(absl::StrCat("XGBoost failed: ", error.substr(0, error.find('\n'))));
}

// Copies a tree breadth first, which puts siblings side by side and skips pruned nodes.
void AppendTree(const nlohmann::json& tree, int output, v1::Forest& forest) {
  const nlohmann::json& lefts = tree.at("left_children");
  const nlohmann::json& rights = tree.at("right_children");
  const nlohmann::json& features = tree.at("split_indices");
  const nlohmann::json& conditions = tree.at("split_conditions");  // At a leaf, its value.
  const nlohmann::json& defaults = tree.at("default_left");
  const nlohmann::json& covers = tree.at("sum_hessian");

  const int root = forest.features_size();
  forest.add_roots(root);
  forest.add_first_outputs(output);
  std::vector<int> queue = {0};
  for (size_t next = 0; next < queue.size(); ++next) {
    const int node = queue[next];
    const bool is_leaf = lefts.at(node).get<int>() < 0;
    const auto condition = conditions.at(node).get<float>();
    forest.add_features(is_leaf ? -1 : features.at(node).get<int>());
    forest.add_thresholds(is_leaf ? 0 : condition);
    forest.add_gaps_go_left(defaults.at(node).get<int>() != 0);
    forest.add_covers(covers.at(node).get<float>());
    if (is_leaf) {
      forest.add_targets(forest.leaf_values_size());
      forest.add_leaf_values(condition);
    } else {
      forest.add_targets(root + queue.size());
      queue.push_back(lefts.at(node).get<int>());
      queue.push_back(rights.at(node).get<int>());
    }
  }
}

}  // namespace

absl::StatusOr<Booster> Booster::Create(const Data& data, const Options& options) {
  // This setting is per thread. XGBoost would otherwise write warnings to the terminal.
  RETURN_IF_ERROR(Check(XGBSetGlobalConfig(R"({"verbosity": 0})")));
  Booster made;
  made.prior_.assign(data.prior.begin(), data.prior.end());
  ASSIGN_OR_RETURN(made.training_, made.MakeMatrix(data.features));
  ASSIGN_OR_RETURN(made.held_out_, made.MakeMatrix(data.held_out_features));
  void* training = made.training_.get();
  RETURN_IF_ERROR(
      Check(XGDMatrixSetFloatInfo(training, "label", data.labels.data(), data.labels.size())));
  RETURN_IF_ERROR(
      Check(XGDMatrixSetFloatInfo(training, "weight", data.weights.data(), data.weights.size())));

  // XGBoost caches the predictions of the matrices named here, so a round walks only its own trees.
  const std::array<DMatrixHandle, 2> cached = {training, made.held_out_.get()};
  BoosterHandle booster = nullptr;
  RETURN_IF_ERROR(Check(XGBoosterCreate(cached.data(), cached.size(), &booster)));
  made.booster_ = Handle(booster, XGBoosterFree);
  RETURN_IF_ERROR(Check(XGBoosterSetParam(booster, "nthread", "1")));
  for (const auto& [name, value] : options) {
    RETURN_IF_ERROR(Check(XGBoosterSetParam(booster, name.c_str(), value.c_str())));
  }
  return made;
}

absl::StatusOr<Booster::Handle> Booster::MakeMatrix(const Matrix<float>& features) const {
  DMatrixHandle handle = nullptr;
  RETURN_IF_ERROR(Check(
      XGDMatrixCreateFromMat_omp(features.values().data(), features.rows(), features.columns(),
                                 std::numeric_limits<float>::quiet_NaN(), &handle, 1)));
  Handle matrix(handle, XGDMatrixFree);
  std::vector<float> margins;
  for (size_t row = 0; row < features.rows(); ++row)
    margins.insert(margins.end(), prior_.begin(), prior_.end());
  RETURN_IF_ERROR(
      Check(XGDMatrixSetFloatInfo(handle, "base_margin", margins.data(), margins.size())));
  return matrix;
}

absl::Status Booster::AddRound() {
  return Check(XGBoosterUpdateOneIter(booster_.get(), rounds_++, training_.get()));
}

absl::StatusOr<Matrix<float>> Booster::HeldOutLogits() {
  constexpr const char* kMargins =
      R"({"type": 1, "training": false, "iteration_begin": 0, "iteration_end": 0, "strict_shape": true})";
  const bst_ulong* shape = nullptr;
  bst_ulong dimensions = 0;
  const float* margins = nullptr;
  RETURN_IF_ERROR(Check(XGBoosterPredictFromDMatrix(booster_.get(), held_out_.get(), kMargins,
                                                    &shape, &dimensions, &margins)));
  Matrix<float> logits(shape[0], prior_.size());
  for (size_t row = 0; row < logits.rows(); ++row) {
    for (size_t k = 0; k < prior_.size(); ++k) logits[row][k] = *margins++ - prior_[k];
  }
  return logits;
}

absl::StatusOr<v1::Forest> Booster::ToForest(int rounds) {
  // A parsed model is a hundred times the size of its trees, so they come over a few at a time.
  constexpr int kRoundsPerSlice = 32;
  v1::Forest forest;
  forest.set_leaf_width(1);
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
    try {
      const nlohmann::json saved = nlohmann::json::from_ubjson(bytes, bytes + size);
      const nlohmann::json& model = saved.at("learner").at("gradient_booster").at("model");
      for (size_t tree = 0; tree < model.at("trees").size(); ++tree) {
        AppendTree(model.at("trees").at(tree), model.at("tree_info").at(tree).get<int>(), forest);
      }
    } catch (const nlohmann::json::exception& error) {
      return absl::InternalError(absl::StrCat("cannot read XGBoost's trees: ", error.what()));
    }
  }
  return forest;
}

}  // namespace accrete
