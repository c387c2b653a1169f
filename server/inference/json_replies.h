#ifndef ACCRETE_SERVER_INFERENCE_JSON_REPLIES_H_
#define ACCRETE_SERVER_INFERENCE_JSON_REPLIES_H_

// The bodies that the protocol sends over HTTP.

#include <string>
#include <vector>

#include "server/inference/json_request.h"
#include "server/inference/served_model.h"

namespace accrete {

std::string ErrorJson(const absl::Status& status);
std::string ServerJson();
std::string ModelJson(const ServedModel& model);
std::string ModelReadyJson(const std::string& name, bool ready);

struct InferReply {
  std::string json;
  std::string binary;  // It follows the JSON.
};
InferReply ReplyTo(const JsonRequest& request, const ServedModel& model,
                   const std::vector<OutputTensor>& outputs);

// A request for one row, which the model accepts.
std::string ExampleRequest(const ServedModel& model);

}  // namespace accrete

#endif  // ACCRETE_SERVER_INFERENCE_JSON_REPLIES_H_
