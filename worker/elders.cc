#include "worker/elders.h"

#include "base/status.h"
#include "ensemble/model/model.h"
#include "ensemble/model/weights.h"
#include "proto/spec/resolve.h"

namespace accrete {

absl::StatusOr<Inheritance> FetchInheritance(const v1::TrainTask& task, const Dataset& dataset,
                                             TaskHost& host) {
  Inheritance inheritance;
  const v1::Elders& elders = task.elders();
  if (elders.models().empty()) return inheritance;
  const v1::NetRecipe& net = task.builder().net();

  ModelFile teacher;
  *teacher.manifest.mutable_schema() = dataset.schema;
  teacher.manifest.mutable_split()->set_folds(1);
  DescribeWinner(elders.ensemble(), dataset.head, teacher.manifest);
  for (int i = 0; i < elders.models_size(); ++i) {
    ASSIGN_OR_RETURN(const SharedBlob model, host.GetBlob(elders.models(i)));
    teacher.folds.push_back(model.blob);
    if (!ReadsFrozenLayers(net)) continue;
    RETURN_IF_ERROR(Predictor(dataset.schema, dataset.head).Add(model.blob));
    inheritance.elders.push_back({elders.ensemble().members(i).name(), model.blob});
  }
  if (!net.has_distillation()) return inheritance;

  if (net.distillation().teacher() == v1::DistillationSpec::BORN_AGAIN) {
    teacher.manifest.clear_biases();
    teacher.manifest.mutable_members()->DeleteSubrange(0, elders.models_size() - 1);
    teacher.folds = {teacher.folds.back()};
  }
  ASSIGN_OR_RETURN(const Model model, Model::Load(teacher));
  inheritance.teacher = model.Logits(dataset.table);
  return inheritance;
}

}  // namespace accrete
