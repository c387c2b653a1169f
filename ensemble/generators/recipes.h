#ifndef ACCRETE_ENSEMBLE_GENERATORS_RECIPES_H_
#define ACCRETE_ENSEMBLE_GENERATORS_RECIPES_H_

// The fixed builders that the default generator starts from, sized for the table.

#include "accrete/v1/spec.pb.h"
#include "subnetworks/training/trainer.h"

namespace accrete::recipes {

v1::Builder Linear(const TableShape& shape);
v1::Builder Net(const TableShape& shape);
v1::Builder PeriodicNet(const TableShape& shape);
v1::Builder WideNet(const TableShape& shape);

v1::Builder MediumTrees(const TableShape& shape);
v1::Builder ShallowTrees(const TableShape& shape);
v1::Builder DeepTrees(const TableShape& shape);

}  // namespace accrete::recipes

#endif  // ACCRETE_ENSEMBLE_GENERATORS_RECIPES_H_
