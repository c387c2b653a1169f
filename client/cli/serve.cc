#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "base/log.h"
#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"
#include "server/inference/inference_server.h"
#include "server/inference/token_file.h"
#include "worker/resources.h"

namespace accrete::cli {
namespace {

// Past this, the example asks for the model's metadata instead.
constexpr size_t kLongestExample = 20'000;

std::string PathWord(const std::string& path) {
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(path, error);
  return ShellWord(error ? path : absolute);
}

bool HasProxy() {
  return std::ranges::any_of(
      std::array{"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"},
      [](const char* name) { return std::getenv(name) != nullptr; });
}

// It reads the token from its file, so that no log holds it.
std::string CurlCall(const InferenceServer& server, const ServeOptions& options,
                     const CertificateFiles& own) {
  std::string call = HasProxy() ? "curl --noproxy '*'" : "curl";
  std::string address = server.http_address();
  if (const std::optional<std::string>& name = server.server_name()) {
    call += " --cacert " + PathWord(own.authority.empty() ? own.certificate : own.authority);
    if (!absl::StartsWith(address, *name + ":") && !absl::StartsWith(address, "[" + *name + "]")) {
      call += " --connect-to " + ShellWord("::" + address);
      address = *name;
    }
  }
  if (!options.insecure)
    absl::StrAppend(&call, " -H \"Authorization: Bearer $(cat ", PathWord(options.token_file),
                    ")\"");
  const InferenceServer::Offer offer = server.Offers().front();
  const std::string url = absl::StrCat(server.server_name() ? "https://" : "http://", address,
                                       "/v2/models/", offer.name);
  if (offer.example.size() > kLongestExample) return absl::StrCat(call, " ", ShellWord(url));
  return absl::StrCat(call, " ", ShellWord(url + "/infer"), " -d ", ShellWord(offer.example));
}

}  // namespace

absl::Status Serve(const Flags& flags) {
  ServeOptions options = flags.serve;
  if (!options.insecure && options.token_file.empty()) {
    ASSIGN_OR_RETURN(options.token_file, DefaultTokenFile());
  }
  Interrupt interrupt;
  ASSIGN_OR_RETURN(const std::unique_ptr<InferenceServer> server,
                   InferenceServer::Listen(options, flags.certificate,
                                           flags.threads.value_or(AvailableResources().cores)));
  if (options.insecure) Note("Whoever can reach this address can use the models, without a token.");
  Note("Try:\n  " + CurlCall(*server, options, flags.certificate));
  LogToStderr();
  for (const InferenceServer::Offer& offer : server->Offers())
    Log("model_loaded", {{"model", offer.name}, {"version", offer.version}});
  Log("listening", {{"http", server->http_address()}, {"grpc", server->grpc_address()}});
  interrupt.Wait();
  Log("stopping");
  return absl::OkStatus();
}

}  // namespace accrete::cli
