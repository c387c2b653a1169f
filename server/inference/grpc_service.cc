#include "server/inference/grpc_service.h"

#include <utility>

#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "inference/inference.grpc.pb.h"
#include "proto/rpc/channel.h"

namespace accrete {
namespace {

using inference::ModelInferRequest;
using inference::ModelInferResponse;
using inference::ModelMetadataResponse;

absl::Status AppendContents(const inference::InferTensorContents& contents, InputTensor& tensor) {
  const auto append = [&](const auto&... lists) {
    const auto append_list = [&](const auto& list) {
      for (const auto value : list) AppendValue(value, tensor);
    };
    (append_list(lists), ...);
  };
  append(contents.bool_contents(), contents.int_contents(), contents.int64_contents(),
         contents.uint_contents(), contents.uint64_contents(), contents.fp32_contents(),
         contents.fp64_contents());
  for (const std::string& text : contents.bytes_contents())
    RETURN_IF_ERROR(AppendText(text, tensor));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<InputTensor>> InputsOf(const ModelInferRequest& request) {
  RETURN_IF_ERROR(CheckTensorCount(request.inputs_size()));
  const auto& raw = request.raw_input_contents();
  if (!raw.empty() && raw.size() != request.inputs_size()) {
    return BadInput("the request has ", Count(request.inputs_size(), "input"), ", but ", raw.size(),
                    " raw_input_contents; send one for each input, or none");
  }
  std::vector<InputTensor> inputs;
  for (int i = 0; i < request.inputs_size(); ++i) {
    const ModelInferRequest::InferInputTensor& given = request.inputs(i);
    InputTensor tensor{
        given.name(), given.datatype(), {given.shape().begin(), given.shape().end()}};
    RETURN_IF_ERROR(raw.empty() ? AppendContents(given.contents(), tensor)
                                : AppendRaw(raw[i], tensor));
    inputs.push_back(std::move(tensor));
  }
  return inputs;
}

void AddOutput(const OutputTensor& output, bool raw, ModelInferResponse& response) {
  ModelInferResponse::InferOutputTensor& added = *response.add_outputs();
  added.set_name(output.column.name);
  added.set_datatype(output.datatype());
  added.add_shape(std::ssize(output.values));
  if (raw) return response.add_raw_output_contents(output.Raw());
  inference::InferTensorContents& contents = *added.mutable_contents();
  for (const Answer& value : output.values) {
    if (const std::string* text = std::get_if<std::string>(&value)) {
      contents.add_bytes_contents(*text);
    } else {
      contents.add_fp64_contents(std::get<double>(value));
    }
  }
}

void Describe(const ServedModel::Column& column, ModelMetadataResponse::TensorMetadata& tensor) {
  tensor.set_name(column.name);
  tensor.set_datatype(column.datatype);
  tensor.add_shape(-1);
  for (const int64_t size : column.shape) tensor.add_shape(size);
}

class InferenceService : public inference::GRPCInferenceService::Service {
 public:
  explicit InferenceService(Engine& engine) : engine_(engine) {}

  grpc::Status ServerLive(grpc::ServerContext* /*context*/,
                          const inference::ServerLiveRequest* /*request*/,
                          inference::ServerLiveResponse* response) override {
    response->set_live(true);
    return {};
  }

  // It listens only once every model is loaded, and never unloads one.
  grpc::Status ServerReady(grpc::ServerContext* /*context*/,
                           const inference::ServerReadyRequest* /*request*/,
                           inference::ServerReadyResponse* response) override {
    response->set_ready(true);
    return {};
  }

  grpc::Status ModelReady(grpc::ServerContext* /*context*/,
                          const inference::ModelReadyRequest* request,
                          inference::ModelReadyResponse* response) override {
    response->set_ready(engine_.Find(request->name(), request->version()).ok());
    return {};
  }

  grpc::Status ServerMetadata(grpc::ServerContext* /*context*/,
                              const inference::ServerMetadataRequest* /*request*/,
                              inference::ServerMetadataResponse* response) override {
    response->set_name(kServerName);
    response->set_version(ACCRETE_VERSION);
    response->add_extensions(kBinaryExtension);
    return {};
  }

  grpc::Status ModelMetadata(grpc::ServerContext* /*context*/,
                             const inference::ModelMetadataRequest* request,
                             ModelMetadataResponse* response) override {
    const auto found = engine_.Find(request->name(), request->version());
    if (!found.ok()) return ToGrpc(found.status());
    const ServedModel& model = **found;
    response->set_name(model.name());
    response->add_versions(model.version());
    response->set_platform(kPlatform);
    for (const auto& column : model.Inputs()) Describe(column, *response->add_inputs());
    for (const auto& column : model.Outputs()) Describe(column, *response->add_outputs());
    return {};
  }

  grpc::Status ModelInfer(grpc::ServerContext* context, const ModelInferRequest* request,
                          ModelInferResponse* response) override {
    const double start = SteadySeconds();
    const absl::Status outcome = engine_.Run([&] {
      if (context->deadline() < std::chrono::system_clock::now())
        return absl::DeadlineExceededError("the deadline passed while the request waited");
      return Infer(*request, *response);
    });
    engine_.metrics().NoteRequest(InferenceMetrics::Protocol::kGrpc, outcome,
                                  SteadySeconds() - start);
    return ToGrpc(outcome);
  }

 private:
  absl::Status Infer(const ModelInferRequest& request, ModelInferResponse& response) {
    ASSIGN_OR_RETURN(const auto model, engine_.Find(request.model_name(), request.model_version()));
    ASSIGN_OR_RETURN(std::vector<InputTensor> inputs, InputsOf(request));
    std::vector<std::string> wanted;
    for (const auto& output : request.outputs()) wanted.push_back(output.name());
    ASSIGN_OR_RETURN(const auto outputs, engine_.Infer(*model, std::move(inputs), wanted));
    response.set_model_name(model->name());
    response.set_model_version(model->version());
    response.set_id(request.id());
    // A client can read the form in which it writes.
    for (const OutputTensor& output : outputs)
      AddOutput(output, !request.raw_input_contents().empty(), response);
    return absl::OkStatus();
  }

  Engine& engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeInferenceService(Engine& engine) {
  return std::make_unique<InferenceService>(engine);
}

std::vector<std::string> InferenceHealthCalls() {
  const std::string service =
      absl::StrCat("/", inference::GRPCInferenceService::service_full_name(), "/");
  return {service + "ServerLive", service + "ServerReady", service + "ModelReady"};
}

}  // namespace accrete
