#ifndef ACCRETE_ENSEMBLE_MODEL_ANSWERS_H_
#define ACCRETE_ENSEMBLE_MODEL_ANSWERS_H_

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "accrete/v1/table.pb.h"
#include "ensemble/model/responder.h"
#include "table/heads.h"

// What users are told about a row: for each head, the columns that docs/heads.md lists.

namespace accrete {

struct AnswerColumn {
  std::string name;
  bool is_text = false;
  // Its text is a JSON array, which a format that has lists should give as one.
  bool is_list = false;
};
std::vector<AnswerColumn> AnswerColumns(const std::vector<HeadPart>& heads);

// What starts the names of a head's columns.
std::string AnswerPrefix(const std::vector<HeadPart>& heads, size_t head);

// A number is NaN where a head without labels has nothing to score.
using Answer = std::variant<std::string, double>;
// One for each of those columns. `row` is a row of Model::Predict.
std::vector<Answer> Answers(const std::vector<HeadPart>& heads, std::span<const double> row);

// The place of the quantile that stands as a quantile head's prediction.
int MiddleQuantile(const v1::Head& head);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_MODEL_ANSWERS_H_
