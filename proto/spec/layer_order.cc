#include "proto/spec/layer_order.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/text.h"

namespace accrete {
namespace {

constexpr int kMostLayers = 500;

absl::Status CheckInputCount(const v1::LayerSpec& layer) {
  if (!IsPlainName(layer.name()))
    return BadInput("it needs a name of letters, digits, '_' and '-'");
  if (layer.kind_case() == v1::LayerSpec::KIND_NOT_SET)
    return BadInput("it needs a kind, such as `input` or `dense`");
  if (layer.has_frozen() && layer.frozen().layer().empty())
    return BadInput("`frozen` needs the name of a layer of earlier subnetworks");
  if (layer.has_input() || layer.has_frozen() || layer.has_featurizer()) {
    return layer.inputs().empty() ? absl::OkStatus()
                                  : BadInput("its kind reads no layer; leave out `inputs`");
  }
  if (layer.inputs().empty()) return BadInput("it needs `inputs`: the layers that it reads");
  if ((layer.has_add() || layer.has_concat()) && layer.inputs_size() < 2)
    return BadInput("its kind needs at least two `inputs`");
  return absl::OkStatus();
}

// A walk from the outputs, depth first.
class Walk {
 public:
  explicit Walk(const v1::NetRecipe& net) : net_(net) {}

  absl::StatusOr<std::vector<int>> Order() && {
    for (int place = 0; place < net_.layers_size(); ++place) {
      RETURN_IF_ERROR(At(PlaceOfLayer(net_, place), CheckInputCount(net_.layers(place))));
      names_.push_back(net_.layers(place).name());
      if (!places_.emplace(names_.back(), place).second)
        return BadInput(PlaceOfLayer(net_, place), ": another layer has that name; rename one");
    }
    for (int i = 0; const v1::OutputSpec& output : OutputsOf(net_))
      RETURN_IF_ERROR(Visit(output.layer(), absl::StrCat("outputs[", i++, "]")));
    for (int place = 0; place < net_.layers_size(); ++place) {
      if (std::ranges::count(order_, place) == 0)
        return BadInput(PlaceOfLayer(net_, place), ": no output depends on it; use or remove it");
    }
    return std::move(order_);
  }

 private:
  absl::Status Visit(const std::string& name, const std::string& reader) {
    const auto found = places_.find(name);
    if (found == places_.end()) {
      return BadInput(reader, ": there is no layer ", Quote(name), "; the nearest are ",
                      NearestNames(name, names_), ". An `input` layer reads columns");
    }
    const int place = found->second;
    if (std::ranges::count(order_, place) > 0) return absl::OkStatus();
    if (const auto again = std::ranges::find(path_, place); again != path_.end()) {
      std::string cycle;
      for (auto step = again; step != path_.end(); ++step) cycle += names_[*step] + " reads ";
      return BadInput(reader, ": the layers form a cycle (", cycle, name, "); break it");
    }
    path_.push_back(place);
    for (const std::string& input : net_.layers(place).inputs())
      RETURN_IF_ERROR(Visit(input, PlaceOfLayer(net_, place)));
    path_.pop_back();
    order_.push_back(place);
    return absl::OkStatus();
  }

  const v1::NetRecipe& net_;
  std::vector<std::string> names_;
  std::map<std::string, int> places_;
  std::vector<int> path_;
  std::vector<int> order_;
};

}  // namespace

absl::StatusOr<std::vector<int>> OrderLayers(const v1::NetRecipe& net) {
  if (net.layers_size() > kMostLayers)
    return BadInput("it has ", net.layers_size(), " layers, and the limit is ", kMostLayers);
  return Walk(net).Order();
}

std::vector<v1::OutputSpec> OutputsOf(const v1::NetRecipe& net) {
  std::vector<v1::OutputSpec> outputs(net.outputs().begin(), net.outputs().end());
  if (outputs.empty()) outputs.emplace_back().set_layer(net.layers().rbegin()->name());
  return outputs;
}

std::string PlaceOfLayer(const v1::NetRecipe& net, int place) {
  return absl::StrCat("layers[", place, "] (", Quote(net.layers(place).name()), ")");
}

bool IsPlainName(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '_' || letter == '-';
  });
}

}  // namespace accrete
