#ifndef ACCRETE_ENSEMBLE_REVIEW_PROBE_H_
#define ACCRETE_ENSEMBLE_REVIEW_PROBE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ensemble/explain/inputs.h"
#include "ensemble/review/review.h"

namespace accrete {

// Some rows that one model answers, to be asked again with other cells in one input.
class Probe {
 public:
  // Whether to give up. It is asked before each fold model runs, as a large net takes long.
  using IsLate = std::function<bool()>;

  // The model and its inputs outlive it.
  Probe(const Model& model, const Inputs& inputs, Table table, IsLate is_late);
  // Otherwise it was too late, and is of no use.
  bool is_ready() const { return logits_.rows() > 0; }

  const Table& table() const { return table_; }
  const Matrix<double>& logits() const { return logits_; }
  // Only the fold models that read the input run again. It gives nothing once it is late.
  std::optional<Matrix<double>> LogitsWith(int input, const Table& from);

 private:
  std::optional<Matrix<double>> Sum(std::optional<int> changed) const;

  const Model& model_;
  const Inputs& inputs_;
  Table table_;
  IsLate is_late_;
  SwappableRows rows_;
  std::vector<Matrix<double>> parts_;  // Of the logits, by fold model.
  Matrix<double> logits_;
};

// A seeded sample of a trial's rows, in blocks. Any choice of the blocks is a fair sample too, so
// work on them can stop at a deadline.
class Probes {
 public:
  struct Block {
    int model = 0;
    // Places in the trial, and what each weighs. A small trial's come several times.
    std::vector<Row> places;
    std::vector<double> weights;
    uint64_t seed = 0;
  };
  using Work = std::function<void(size_t block, Probe&)>;

  // The trial has rows, and outlives it.
  Probes(const Trial& trial, uint64_t seed);

  const Trial& trial() const { return trial_; }
  const v1::Schema& schema() const { return trial_.models.front().schema(); }
  const v1::Head& head() const { return trial_.models.front().head(); }
  const std::vector<Inputs::Input>& inputs() const { return inputs_.front().all(); }
  const std::vector<Block>& blocks() const { return blocks_; }

  // The trial's rows at these places.
  Table Select(Rows places) const;

  // Both work on blocks in parallel, as far as the deadline allows. The first few are small and may
  // run a little over, so that there is nearly always a result.
  void RunFirst(double deadline, const Work& work) const;
  void RunLater(size_t end, double deadline, const Work& work) const;

 private:
  void Run(size_t begin, size_t end, double deadline, const Work& work) const;

  const Trial& trial_;
  std::vector<Inputs> inputs_;  // By model.
  std::vector<Block> blocks_;
};

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REVIEW_PROBE_H_
