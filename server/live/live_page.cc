#include "server/live/live_page.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "ensemble/report/page.h"
#include "server/address.h"
#include "server/http/http_server.h"
#include "server/live/live_data.h"
#include "server/services/gate.h"

namespace accrete {

namespace embedded {
extern const char* const kLiveScript;
extern const char* const kLiveStyle;
}  // namespace embedded

namespace {

// An open page holds one. More pages than that take turns.
constexpr int kMostConnections = 32;

int HttpCode(const absl::Status& refusal) {
  switch (refusal.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    default:
      return 500;
  }
}

absl::StatusOr<std::string> ReadData(Coordinator& coordinator, const httplib::Request& request) {
  ASSIGN_OR_RETURN(
      const v1::TokenInfo caller,
      Authorize(coordinator.keyring(), TokenIn(request.get_header_value("Authorization")),
                v1::TokenInfo::USER));
  if (request.path == "/api/overview") return ReadOverview(coordinator.desk(), caller);
  absl::string_view id = request.path;
  if (!absl::ConsumePrefix(&id, "/api/jobs/")) return absl::NotFoundError("there is no such path");
  uint32_t first = 0;
  if (request.has_param("first") && !absl::SimpleAtoi(request.get_param_value("first"), &first))
    return BadInput("`first` must be the number of an iteration");
  return ReadJob(coordinator.desk(), caller, std::string(id), first);
}

void Answer(Coordinator& coordinator, const std::string& page, const httplib::Request& request,
            httplib::Response& response) {
  if (request.method != "GET") {
    response.status = 405;
    response.set_header("Allow", "GET");
  } else if (request.path == "/") {
    response.set_content(page, "text/html; charset=utf-8");
  } else if (const absl::StatusOr<std::string> data = ReadData(coordinator, request); data.ok()) {
    response.set_content(*data, "application/json");
  } else {
    response.status = HttpCode(data.status());
    if (response.status == 401) response.set_header("WWW-Authenticate", "Bearer");
    response.set_content(absl::StrCat(data.status().message(), "\n"), "text/plain; charset=utf-8");
  }
}

bool HasBody(const httplib::Request& request) {
  return request.get_header_value_count("Content-Length") != 1 ||
         request.get_header_value("Content-Length") != "0" ||
         request.has_header("Transfer-Encoding");
}

}  // namespace

absl::StatusOr<std::unique_ptr<LivePage>> LivePage::Listen(const std::string& listen,
                                                           const Certificate& certificate,
                                                           Coordinator& coordinator) {
  ASSIGN_OR_RETURN(const Address address, Address::Parse(listen));
  auto server = std::make_unique<HttpServer>(/*max_body_bytes=*/0, kMostConnections);
  // The page has the rest of its policy, but only a header can keep it out of frames.
  server->set_default_headers({{"Content-Security-Policy", "frame-ancestors 'none'"},
                               {"Cache-Control", "no-store"},
                               {"Cross-Origin-Resource-Policy", "same-origin"},
                               {"Referrer-Policy", "no-referrer"},
                               {"X-Content-Type-Options", "nosniff"}});
  const std::string page = AssemblePage(
      {.style = embedded::kLiveStyle, .script = embedded::kLiveScript, .calls_home = true},
      nullptr);
  server->set_pre_routing_handler([&coordinator, page](const auto& request, auto& response) {
    // Answering before routing reads no body, which would then be taken for the next request.
    if (HasBody(request)) response.set_header("Connection", "close");
    Answer(coordinator, page, request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  ASSIGN_OR_RETURN(const std::string origin,
                   server->StartWithTlsBeyondLoopback(address, certificate));
  return std::unique_ptr<LivePage>(new LivePage(std::move(server), origin + "/"));
}

LivePage::LivePage(std::unique_ptr<HttpServer> server, std::string url)
    : server_(std::move(server)), url_(std::move(url)) {}

LivePage::~LivePage() = default;

}  // namespace accrete
