#include "server/inference/json_replies.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "server/inference/engine.h"

namespace accrete {
namespace {

// A message may quote a path that is not UTF-8.
std::string Text(absl::string_view text) {
  return nlohmann::json(std::string(text))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void AppendAnswer(std::string* json, const Answer& value) {
  if (const std::string* text = std::get_if<std::string>(&value)) {
    *json += Text(*text);
  } else {
    const double number = std::get<double>(value);
    *json += std::isfinite(number) ? ExactNumber(number) : "null";
  }
}

// Without its closing brace.
std::string OpenTensor(const std::string& name, absl::string_view datatype, int64_t rows,
                       std::vector<int64_t> shape = {}) {
  shape.insert(shape.begin(), rows);
  return absl::StrCat(R"({"name":)", Text(name), R"(,"datatype":")", datatype, R"(","shape":[)",
                      absl::StrJoin(shape, ","), "]");
}

std::string Data(const std::vector<Answer>& values) {
  return absl::StrCat(R"(,"data":[)", absl::StrJoin(values, ",", AppendAnswer), "]");
}

std::string List(const std::vector<ServedModel::Column>& columns) {
  return absl::StrJoin(columns, ",", [](std::string* json, const ServedModel::Column& column) {
    absl::StrAppend(json, OpenTensor(column.name, column.datatype, -1, column.shape), "}");
  });
}

}  // namespace

std::string ErrorJson(const absl::Status& status) {
  return absl::StrCat(R"({"error":)", Text(status.message()), "}\n");
}

std::string ServerJson() {
  return absl::StrCat(R"({"name":)", Text(kServerName), R"(,"version":)", Text(ACCRETE_VERSION),
                      R"(,"extensions":[)", Text(kBinaryExtension), "]}\n");
}

std::string ModelJson(const ServedModel& model) {
  return absl::StrCat(R"({"name":)", Text(model.name()), R"(,"versions":[)", Text(model.version()),
                      R"(],"platform":)", Text(kPlatform), R"(,"inputs":[)", List(model.Inputs()),
                      R"(],"outputs":[)", List(model.Outputs()), "]}\n");
}

std::string ModelReadyJson(const std::string& name, bool ready) {
  return absl::StrCat(R"({"name":)", Text(name), R"(,"ready":)", CellOf(ready), "}\n");
}

InferReply ReplyTo(const JsonRequest& request, const ServedModel& model,
                   const std::vector<OutputTensor>& outputs) {
  InferReply reply;
  absl::StrAppend(&reply.json, R"({"model_name":)", Text(model.name()), R"(,"model_version":)",
                  Text(model.version()), request.id ? R"(,"id":)" + Text(*request.id) : "",
                  R"(,"outputs":[)");
  for (size_t i = 0; i < outputs.size(); ++i) {
    const OutputTensor& output = outputs[i];
    absl::StrAppend(&reply.json, i == 0 ? "" : ",",
                    OpenTensor(output.column.name, output.datatype(), std::ssize(output.values)));
    if (request.WantsBinary(i)) {
      const std::string raw = output.Raw();
      absl::StrAppend(&reply.json, R"(,"parameters":{"binary_data_size":)", raw.size(), "}}");
      reply.binary += raw;
    } else {
      absl::StrAppend(&reply.json, Data(output.values), "}");
    }
  }
  reply.json += "]}\n";
  return reply;
}

std::string ExampleRequest(const ServedModel& model) {
  const auto append = [](std::string* json, const ServedModel::Column& column) {
    // A sequence gets one step.
    std::vector<int64_t> shape = column.shape;
    std::ranges::replace(shape, -1, 1);
    size_t size = 1;
    for (const int64_t dimension : shape) size *= dimension;
    absl::StrAppend(json, OpenTensor(column.name, column.datatype, 1, shape),
                    Data(std::vector(size, column.example)), "}");
  };
  return absl::StrCat(R"({"inputs":[)", absl::StrJoin(model.Inputs(), ",", append), "]}");
}

}  // namespace accrete
