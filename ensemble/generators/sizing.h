#ifndef ACCRETE_ENSEMBLE_GENERATORS_SIZING_H_
#define ACCRETE_ENSEMBLE_GENERATORS_SIZING_H_

#include "ensemble/generators/forecast.h"

namespace accrete {

// The builder, cut down notch by notch until the forecast for all its folds is within `room`, or
// as far as it can be. What costs least accuracy goes first.
v1::Builder ShrinkToFit(v1::Builder builder, const Estimate& room, const Forecast& forecast,
                        const TableShape& shape);

// Sets the rate of boosting, and the patience that suits it.
void SetRate(v1::BoostedTreesRecipe& trees, double rate);

// The patience that suits a net's epochs.
int UsualPatience(const v1::NetRecipe& net);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_GENERATORS_SIZING_H_
