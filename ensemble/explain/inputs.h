#ifndef ACCRETE_ENSEMBLE_EXPLAIN_INPUTS_H_
#define ACCRETE_ENSEMBLE_EXPLAIN_INPUTS_H_

#include <span>
#include <string>
#include <vector>

#include "ensemble/model/model.h"

namespace accrete {

// What can be left out of a model, or shuffled: each of its columns, and the predictions of each
// earlier model as one. It knows which features and fold models read each.
class Inputs {
 public:
  struct Input {
    std::string name;  // The column's, or that of the earlier model's builder.
    int column = 0;    // Its first.
    bool is_predicted = false;
    std::vector<size_t> fields;
    std::vector<int> features;  // Places among the predictor's entries.
  };
  // An input that a fold model reads, and those of its features through which it does.
  struct Use {
    int input = 0;
    std::vector<int> features;
  };
  static constexpr int kSeveral = -1;

  explicit Inputs(const Model& model);

  const std::vector<Input>& all() const { return all_; }
  // In the order of the inputs.
  const std::vector<Use>& UsesOf(size_t model) const { return uses_[model]; }
  // The input behind one of the predictor's values, or kSeveral.
  int SourceOf(int place) const { return sources_[place]; }

 private:
  std::vector<Input> all_;
  std::vector<std::vector<Use>> uses_;
  std::vector<int> sources_;
};

// Some rows with their features, in which one input at a time can take other cells.
class SwappableRows {
 public:
  // The model outlives it.
  SwappableRows(const Model& model, Table table);

  const Predictor::Encoded& encoded() const { return encoded_; }

  // Takes the input's fields from a table of at least as many rows. Only these features follow.
  void Swap(const Inputs::Input& input, const Table& from, std::span<const int> features);

 private:
  const SharedFeatures& features_;
  Table table_;
  std::vector<Row> rows_;
  Predictor::Encoded encoded_;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_EXPLAIN_INPUTS_H_
