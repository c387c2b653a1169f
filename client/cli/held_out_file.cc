#include "client/cli/held_out_file.h"

#include <algorithm>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/predictions.h"
#include "client/cli/terminal.h"
#include "ensemble/mixing/held_out.h"

namespace accrete::cli {

double HeldOutFile::Seconds(const Dataset& dataset) const {
  const auto fields = static_cast<double>(dataset.table.fields.size());
  return static_cast<double>(input_rows) * 1e-6 *
         (0.8 + 0.3 * LogitWidth(dataset.head) + 0.01 * fields);
}

absl::Status HeldOutFile::Write(const v1::Task& review, const BlobFetcher& fetch,
                                const v1::Head& head) const {
  // The job's own folds, which under --state are those of its first run.
  ASSIGN_OR_RETURN(const Blob packed, fetch(review.dataset()));
  ASSIGN_OR_RETURN(const Dataset dataset, UnpackDataset(packed));
  ASSIGN_OR_RETURN(
      const HeldOutPredictions scored,
      PredictHeldOut(review.review().ensemble(), review.review().logits(), dataset, fetch));
  Matrix<double> predictions(input_rows, scored.predictions.columns());
  std::vector<int> folds(input_rows, -1);
  for (size_t i = 0; i < scored.rows.size(); ++i) {
    const Row row = rows[scored.rows[i]];
    std::ranges::copy(scored.predictions[i], predictions[row].begin());
    folds[row] = dataset.folds.of_row[scored.rows[i]];
  }
  RETURN_IF_ERROR(WriteFile(path, FormatHeldOut(head, predictions, folds, Sheet::FormatOf(path))));
  const size_t empty = input_rows - scored.rows.size();
  Note(absl::StrCat("Saved the held-out predictions in ", path, ".",
                    empty == 0 ? ""
                               : absl::StrCat(" It is empty for the ", Count(empty, "row"),
                                              " that no fold held out.")));
  return absl::OkStatus();
}

}  // namespace accrete::cli
