#ifndef ACCRETE_SUBNETWORKS_TRAINING_RANDOM_TREE_H_
#define ACCRETE_SUBNETWORKS_TRAINING_RANDOM_TREE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "accrete/v1/spec.pb.h"
#include "base/matrix.h"
#include "base/random.h"
#include "subnetworks/training/forest_builder.h"
#include "table/table.h"

namespace accrete {

// Grows extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). A node draws one split on
// each of a few features, and takes the one that lowers the squared error most. For classes that
// is the Gini impurity. Leaves hold class shares, or the mean of the standardised label.
class RandomTreeGrower {
 public:
  // `features` has a row for each of `targets`.
  RandomTreeGrower(const v1::ExtraTreesRecipe& recipe, const v1::Head& head, Matrix<float> features,
                   const Targets& targets, uint64_t seed);

  void Grow(ForestBuilder& forest);

  void Carry(Checkpoint& checkpoint) {
    checkpoint.Carry(random_, std::span(examples_), std::span(order_), visits_);
  }

  // How many cells have been read so far.
  double visits() const { return visits_; }

 private:
  // A row, with what it adds to a node's weight and to one of its sums.
  struct Example {
    Row row = 0;
    int output = 0;
    float amount = 0;
    float weight = 0;
    float label = 0;
  };
  struct Totals {
    double weight = 0;
    std::vector<double> sums;
  };
  struct Split {
    bool GoesLeft(float value) const {
      return gaps_go_left ? !(value >= threshold) : value < threshold;
    }

    int feature = 0;
    float threshold = 0;
    bool gaps_go_left = false;
  };
  using Examples = std::span<Example>;

  std::optional<Split> ChooseSplit(Examples examples);
  std::optional<Split> DrawSplit(Examples examples, int feature);
  double Score(Examples examples, const Split& split);

  const Matrix<float> features_;
  const size_t tries_;
  const size_t min_split_rows_;
  Random random_;
  std::vector<Example> examples_;
  std::vector<int> order_;  // Of the features.
  Totals node_;
  std::vector<double> left_sums_;
  double visits_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_RANDOM_TREE_H_
