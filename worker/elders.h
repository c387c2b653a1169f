#ifndef ACCRETE_WORKER_ELDERS_H_
#define ACCRETE_WORKER_ELDERS_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "accrete/v1/task.pb.h"
#include "subnetworks/training/frozen_layers.h"
#include "table/dataset.h"
#include "worker/task_host.h"

namespace accrete {

// What a training task takes from the incumbent, which is nothing for most.
struct Inheritance {
  std::vector<Elder> elders;              // To read the layers of.
  std::optional<Matrix<double>> teacher;  // Its logits for every row of the table.
};

absl::StatusOr<Inheritance> FetchInheritance(const v1::TrainTask& task, const Dataset& dataset,
                                             TaskHost& host);

}  // namespace accrete

#endif  // ACCRETE_WORKER_ELDERS_H_
