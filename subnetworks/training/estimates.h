#ifndef ACCRETE_SUBNETWORKS_TRAINING_ESTIMATES_H_
#define ACCRETE_SUBNETWORKS_TRAINING_ESTIMATES_H_

// What training and predicting cost on one recent core. These figures are computed and not
// measured, so a search may use them and still write the same bytes on every run. The
// constants are nanoseconds, fitted to runs on a Zen 5 core.

#include <optional>

#include "accrete/v1/report.pb.h"
#include "accrete/v1/spec.pb.h"
#include "subnetworks/fold_model.h"
#include "table/dataset.h"
#include "table/heads.h"

namespace accrete {

// All that planning knows of a data set.
struct TableShape {
  v1::Schema schema;
  v1::Head head;
  v1::Split split;
  bool positive_label = false;
  double tokens_per_row = 0;
  int flag_fields = 0;               // Numbers that seem to take only two values.
  bool replicates = false;           // Every net trains through parameter servers.
  v1::FeaturizerOutline featurizer;  // Empty if the job has none.

  bool has_featurizer() const { return featurizer.width() > 0; }
  // Empty unless the builder reads the job's.
  const v1::FeaturizerOutline& FeaturizerOf(const v1::Builder& builder) const;
  int folds() const { return split.folds(); }
  size_t rows() const { return split.training_rows(); }
  // Whether some of the table is in no fold's training, so that members are trained again on all.
  // Convolutions gain more from the time than from a tenth more rows.
  bool IsRefitted() const {
    return split.kind() == v1::Split::FORWARD ||
           (split.kind() == v1::Split::HOLD_OUT && !HasPositions());
  }
  // Whether it has images or sequences.
  bool HasPositions() const;
  // Whether it has a column that is no tensor, and that a member may use as it likes.
  bool HasFlatColumns() const;
  double HeldOutRatio() const {
    return static_cast<double>(split.held_out_rows()) / static_cast<double>(rows());
  }
  // As if the table had only the rows that are worth training on at first.
  TableShape Useful() const {
    TableShape useful = *this;
    if (split.has_rare_events()) useful.split.set_training_rows(split.rare_events().useful_rows());
    return useful;
  }
  // Of one fold.
  double training_rows() const {
    return static_cast<double>(rows()) * (folds() > 1 ? 1 - 1.0 / folds() : 1);
  }
};

TableShape ShapeOf(const v1::DatasetHeader& header);

// Of one fold.
struct Estimate {
  double seconds = 0;
  double bytes = 0;
  double latency = 0;
};

// Early stopping usually ends boosting once the rates of its rounds add up to about this.
inline constexpr double kUsualTotalRate = 20;

// `steps` are those that a run really took.
Estimate EstimateFold(const v1::Builder& builder, const TableShape& shape,
                      double total_rate = kUsualTotalRate, std::optional<double> steps = {});

// What each fold of a net that reads it adds to a model's bytes and latency.
v1::Cost CostOfFeaturizer(const v1::FeaturizerOutline& featurizer);

// The bytes that a process needs for the table, and to train one fold of the builder. Both are on
// the low side, so that they keep no task from a worker that could do it.
double EstimateTableMemory(const TableShape& shape);
double EstimateTrainingMemory(const v1::Builder& builder, const TableShape& shape);
// About the bytes of a net's values for one batch, and their gradients.
double EstimateBatchMemory(const v1::Builder& builder, const TableShape& shape);

// The rows that one fold of the builder trains on.
double TrainingRows(const v1::Builder& builder, const TableShape& shape);

// The seconds to predict one row.
double EstimateLatency(const FoldModel& model, const TableShape& shape);

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_ESTIMATES_H_
