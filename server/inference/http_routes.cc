#include "server/inference/http_routes.h"

#include <httplib.h>

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "server/inference/json_replies.h"
#include "server/inference/json_request.h"
#include "server/services/gate.h"

namespace accrete {
namespace {

using httplib::Request;
using httplib::Response;

constexpr const char* kJsonLength = "Inference-Header-Content-Length";
constexpr auto kHttp = InferenceMetrics::Protocol::kHttp;

void Send(int code, std::string body, Response& response, const char* type = "application/json") {
  response.status = code;
  response.body = std::move(body);
  response.set_header("Content-Type", type);
}

int CodeOf(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return 400;
  if (absl::IsUnauthenticated(status)) return 401;
  if (absl::IsNotFound(status)) return 404;
  if (absl::IsUnimplemented(status)) return 405;
  return absl::IsResourceExhausted(status) ? 413 : 503;
}

void Refuse(const absl::Status& status, Response& response) {
  if (absl::IsUnauthenticated(status)) response.set_header("WWW-Authenticate", "Bearer");
  Send(CodeOf(status), ErrorJson(status), response);
}

// For when a body is left unread.
void HangUp(Response& response) { response.set_header("Connection", "close"); }

// /v2/models/NAME[/versions/VERSION][/ACTION]
struct ModelPath {
  std::string name;
  std::string version;
  std::string action;
};

std::optional<ModelPath> ParseModelPath(absl::string_view path) {
  if (!absl::ConsumePrefix(&path, "/v2/models/")) return {};
  const std::vector<std::string> parts = absl::StrSplit(path, '/');
  const bool has_version = parts.size() > 2 && parts[1] == "versions";
  const size_t action = has_version ? 3 : 1;
  if (parts.size() > action + 1) return {};
  return ModelPath{parts[0], has_version ? parts[2] : "",
                   action < parts.size() ? parts[action] : ""};
}

bool IsGet(const Request& request) { return request.method == "GET" || request.method == "HEAD"; }

bool AnswerHealth(const Engine& engine, const Request& request, Response& response) {
  const std::optional<ModelPath> path = ParseModelPath(request.path);
  if (request.path == "/v2/health/live") {
    Send(200, "{\"live\":true}\n", response);
  } else if (request.path == "/v2/health/ready") {
    Send(200, "{\"ready\":true}\n", response);
  } else if (path && path->action == "ready") {
    const bool ready = engine.Find(path->name, path->version).ok();
    Send(ready ? 200 : 404, ModelReadyJson(path->name, ready), response);
  } else {
    return false;
  }
  return true;
}

// Answers all that needs no body. False for an inference request that may go on.
absl::StatusOr<bool> AnswerFromHead(Engine& engine, const Request& request, Response& response) {
  if (IsGet(request) && AnswerHealth(engine, request, response)) return true;
  RETURN_IF_ERROR(engine.Admit(TokenIn(request.get_header_value("Authorization"))));
  const std::optional<ModelPath> path = ParseModelPath(request.path);
  if (path && path->action == "infer") {
    if (request.method != "POST") {
      response.set_header("Allow", "POST");
      return absl::UnimplementedError("inference takes a POST with the inputs in JSON");
    }
    const absl::Status found = engine.Find(path->name, path->version).status();
    if (found.ok()) return false;
    engine.metrics().NoteRequest(kHttp, found, 0);
    return found;
  }
  if (IsGet(request) && path && path->action.empty()) {
    ASSIGN_OR_RETURN(const auto model, engine.Find(path->name, path->version));
    Send(200, ModelJson(*model), response);
  } else if (IsGet(request) && (request.path == "/v2" || request.path == "/v2/")) {
    Send(200, ServerJson(), response);
  } else if (IsGet(request) && request.path == "/metrics") {
    Send(200, engine.metrics().Render(), response, "text/plain; version=0.0.4");
  } else {
    return absl::NotFoundError(
        absl::StrCat("there is no ", request.method, " ", Quote(request.path),
                     "; try GET /v2/models/NAME, POST /v2/models/NAME/infer or GET /metrics"));
  }
  return true;
}

// The length that the head states, which is 0 for chunks. None if a gateway could read it
// otherwise.
std::optional<size_t> StatedLength(const Request& request) {
  const size_t lengths = request.get_header_value_count("Content-Length");
  if (lengths + request.get_header_value_count("Transfer-Encoding") != 1) return {};
  size_t length = 0;
  const bool is_clear =
      lengths == 1
          ? absl::SimpleAtoi(request.get_header_value("Content-Length"), &length)
          : absl::EqualsIgnoreCase(request.get_header_value("Transfer-Encoding"), "chunked");
  return is_clear ? std::optional(length) : std::nullopt;
}

// It counts the bytes as they come, since chunks and compression hide their number.
absl::StatusOr<std::string> ReadBody(const Request& request, const httplib::ContentReader& reader,
                                     size_t limit) {
  const std::optional<size_t> stated = StatedLength(request);
  if (!stated) return BadInput("the body's length is unclear; send one Content-Length");
  std::string body;
  bool fits = *stated <= limit;
  const auto take = [&](const char* bytes, size_t size) {
    fits = body.size() + size <= limit;
    if (fits) body.append(bytes, size);
    return fits;
  };
  if (fits && reader(take)) return body;
  if (fits) return BadInput("the body was cut short, badly encoded or too slow; send it again");
  return absl::ResourceExhaustedError(
      absl::StrCat("the request is larger than this server's --max-request of ", limit,
                   " bytes; send its rows in several requests"));
}

absl::Status Infer(Engine& engine, const Request& request, absl::string_view body,
                   Response& response) {
  const ModelPath path = ParseModelPath(request.path).value_or(ModelPath());
  ASSIGN_OR_RETURN(const auto model, engine.Find(path.name, path.version));
  size_t length = body.size();
  if (request.has_header(kJsonLength) &&
      (!absl::SimpleAtoi(request.get_header_value(kJsonLength), &length) || length > body.size())) {
    return BadInput(kJsonLength, " must be the length of the JSON at the start of the body");
  }
  ASSIGN_OR_RETURN(JsonRequest parsed,
                   JsonRequest::Parse(body.substr(0, length), body.substr(length)));
  std::vector<std::string> wanted(parsed.outputs.size());
  std::ranges::transform(parsed.outputs, wanted.begin(), &JsonRequest::Output::name);
  ASSIGN_OR_RETURN(const auto outputs, engine.Infer(*model, std::move(parsed.inputs), wanted));
  InferReply reply = ReplyTo(parsed, *model, outputs);
  if (reply.binary.empty()) {
    Send(200, std::move(reply.json), response);
  } else {
    response.set_header(kJsonLength, std::to_string(reply.json.size()));
    Send(200, reply.json + reply.binary, response, "application/octet-stream");
  }
  return absl::OkStatus();
}

void AnswerInference(Engine& engine, const Request& request, const httplib::ContentReader& reader,
                     Response& response) {
  const absl::StatusOr<std::string> body =
      ReadBody(request, reader, engine.options().max_request_bytes);
  if (!body.ok()) HangUp(response);
  const double start = SteadySeconds();
  const absl::Status outcome =
      body.ok() ? engine.Run([&] { return Infer(engine, request, *body, response); })
                : body.status();
  engine.metrics().NoteRequest(kHttp, outcome, SteadySeconds() - start);
  if (!outcome.ok()) Refuse(outcome, response);
}

}  // namespace

void AddInferenceRoutes(Engine& engine, httplib::Server& server) {
  using Routing = httplib::Server::HandlerResponse;
  server.set_pre_routing_handler([&engine](const Request& request, Response& response) {
    const absl::StatusOr<bool> answered = AnswerFromHead(engine, request, response);
    if (answered.ok() && !*answered) return Routing::Unhandled;
    if (!answered.ok()) Refuse(answered.status(), response);
    if (StatedLength(request) != 0 || request.has_header("Transfer-Encoding")) HangUp(response);
    return Routing::Handled;
  });
  server.Post(".*", [&engine](const Request& request, Response& response,
                              const httplib::ContentReader& reader) {
    AnswerInference(engine, request, reader, response);
  });
  // For the library's own refusals.
  server.set_error_handler([](const Request& /*request*/, Response& response) {
    if (!response.body.empty()) return;
    HangUp(response);
    Send(response.status,
         ErrorJson(BadInput("the request could not be read; send HTTP/1.1 with a short head, and "
                            "use the other port for gRPC")),
         response);
  });
}

}  // namespace accrete
