#ifndef ACCRETE_ENSEMBLE_MIXING_EVALUATOR_H_
#define ACCRETE_ENSEMBLE_MIXING_EVALUATOR_H_

#include "accrete/v1/spec.pb.h"
#include "base/matrix.h"
#include "table/heads.h"

namespace accrete {

// What a spec's evaluator makes of a candidate with these logits and this penalty. NaN if the rows
// leave its metric undefined.
double ScoreByEvaluator(const v1::SelectionSpec::Evaluator& evaluator, const v1::Head& head,
                        const Matrix<double>& logits, const Targets& targets, double penalty);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MIXING_EVALUATOR_H_
