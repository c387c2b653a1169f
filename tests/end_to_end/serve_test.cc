#include <grpcpp/create_channel.h>
#include <httplib.h>
#include <sys/stat.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "inference/inference.grpc.pb.h"
#include "proto/rpc/certificate.h"
#include "proto/rpc/channel.h"
#include "server/address.h"
#include "tests/end_to_end/program.h"
#include "tests/support/files.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using absl::StrCat;
using inference::GRPCInferenceService;
using inference::ModelInferRequest;
using inference::ModelInferResponse;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kQuick = R"(
iterations: 1
folds: 2
strategies: all
generator: {pool: {builders: {net: {net: {hidden: [8], epochs: 5}},
                              trees: {boosted_trees: {depth: 3, rounds: 10}}}}}
)";
constexpr const char* kInfer = "/v2/models/m/infer";

// The same rows twice, with gaps, spaces and an unknown category.
constexpr const char* kRows = "a,b,colour,shop\n0.125,,red,s3\n-1,0.3,green,\n1e-3,2,mauve,s7\n";
constexpr const char* kRequest = R"({"id": "7", "inputs": [
  {"name": "a", "datatype": "FP64", "shape": [3], "data": [0.125, -1, 1e-3]},
  {"data": [[NaN], [0.30000001192092896], [2]], "name": "b", "datatype": "FP32", "shape": [3, 1]},
  {"name": "colour", "datatype": "BYTES", "shape": [3], "data": ["red", " green ", "mauve"]},
  {"name": "shop", "datatype": "BYTES", "shape": [3], "data": ["s3", null, "s7"]}]})";

std::vector<json> ParseLines(const std::string& text) {
  std::vector<json> lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StartsWith(line, "{")) lines.push_back(json::parse(line));
  }
  return lines;
}

// As `predict` writes them in JSON Lines.
json RowsOf(const std::string& body) {
  json rows = json::array();
  const json answer = json::parse(body);
  for (const json& output : answer.at("outputs")) {
    for (size_t row = 0; row < output.at("data").size(); ++row)
      rows[row][output.at("name").get<std::string>()] = output["data"][row];
  }
  return rows;
}

json RowsOf(const ModelInferResponse& response) {
  json rows = json::array();
  for (const auto& output : response.outputs()) {
    size_t row = 0;
    for (const std::string& text : output.contents().bytes_contents())
      rows[row++][output.name()] = text;
    for (const double number : output.contents().fp64_contents())
      rows[row++][output.name()] = number;
  }
  return rows;
}

ModelInferRequest GrpcRequest() {
  ModelInferRequest request;
  request.set_model_name("m");
  const auto add = [&](const char* name, const char* datatype) {
    auto* input = request.add_inputs();
    input->set_name(name);
    input->set_datatype(datatype);
    input->add_shape(3);
    return input->mutable_contents();
  };
  auto* contents = add("a", "FP64");
  for (const double value : {0.125, -1.0, 1e-3}) contents->add_fp64_contents(value);
  contents = add("b", "FP32");
  for (const float value : {NAN, 0.3F, 2.0F}) contents->add_fp32_contents(value);
  contents = add("colour", "BYTES");
  for (const char* value : {"red", " green ", "mauve"}) contents->add_bytes_contents(value);
  contents = add("shop", "BYTES");
  for (const char* value : {"s3", "", "s7"}) contents->add_bytes_contents(value);
  return request;
}

// A connection for what an HTTP client would not send.
class Wire {
 public:
  explicit Wire(const std::string& address) {
    const sockaddr_in peer{.sin_family = AF_INET,
                           .sin_port = htons(Must(Address::Parse(address)).port),
                           .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (connect(socket_.number(), reinterpret_cast<const sockaddr*>(&peer), sizeof(peer)) != 0)
      throw std::runtime_error("cannot reach " + address);
  }

  void Send(const std::string& bytes) const {
    send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  // Until those words have come, or the server has hung up.
  std::string Receive(const std::string& last = "") const {
    std::string text;
    char next = 0;
    while ((last.empty() || !absl::EndsWith(text, last)) && read(socket_.number(), &next, 1) == 1)
      text += next;
    return text;
  }

 private:
  Descriptor socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

class ServeTest : public testing::Test {
 protected:
  ServeTest() {
    folder_.Write("quick.yaml", kQuick);
    folder_.Write("rows.csv", kRows);
    expected_ = Fit("m.accrete", v1::Head::MULTICLASS);
  }

  // Gives its answers for the rows.
  json Fit(const std::string& model, v1::Head::Kind kind) {
    folder_.Write("train.csv", SampleCsv(kind, 300));
    Succeed(folder_, "fit train.csv --label y --spec quick.yaml --out " + model);
    Succeed(folder_, "predict " + model + " rows.csv --out answers.jsonl");
    return ParseLines(folder_.Read("answers.jsonl"));
  }

  void Serve(const std::string& flags = "--token-file token") {
    server_ = Start(folder_, "serve m.accrete --listen 127.0.0.1:0 " + flags);
    server_->AwaitOutput("\"listening\"");
    const json listening = ParseLines(server_->Errors()).back();
    http_ = listening.at("http");
    grpc_ = listening.at("grpc");
    token_ = folder_.Has("token") ? folder_.Read("token") : "";
    absl::StripAsciiWhitespace(&token_);
  }

  httplib::Client Client() const {
    httplib::Client client("http://" + http_);
    client.set_bearer_token_auth(token_);
    client.set_read_timeout(120);
    client.set_tcp_nodelay(true);
    return client;
  }

  static httplib::Response Answered(const httplib::Result& result) {
    if (!result) throw std::runtime_error("no answer: " + httplib::to_string(result.error()));
    return *result;
  }
  httplib::Response Get(const std::string& path) const { return Answered(Client().Get(path)); }
  httplib::Response Post(const std::string& body, const httplib::Headers& headers = {},
                         const std::string& path = kInfer) const {
    return Answered(Client().Post(path, headers, body, "application/json"));
  }
  std::string Head(const std::string& headers) const {
    return StrCat("POST ", kInfer, " HTTP/1.1\r\nAuthorization: Bearer ", token_, "\r\n", headers,
                  "\r\n\r\n");
  }

  std::shared_ptr<grpc::Channel> Plain() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(grpc_, grpc::InsecureChannelCredentials(), arguments);
  }
  absl::StatusOr<ModelInferResponse> Call(const ModelInferRequest& request,
                                          const std::shared_ptr<grpc::Channel>& channel) const {
    ModelInferResponse response;
    const grpc::Status status = GRPCInferenceService::Stub(channel).ModelInfer(
        NewCall(token_, {}).get(), request, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

  // Runs the call that the server has printed.
  std::string Curl() const {
    const std::vector<std::string> lines = absl::StrSplit(server_->Errors(), '\n');
    for (const std::string& line : lines) {
      if (!absl::StartsWith(line, "  curl ")) continue;
      EXPECT_EQ(std::system(StrCat(line, " -sS > ", folder_ / "curled").c_str()), 0) << line;
    }
    return folder_.Read("curled");
  }

  const Scratch folder_;
  json expected_;
  std::unique_ptr<Program> server_;
  std::string http_;
  std::string grpc_;
  std::string token_;
};

TEST_F(ServeTest, AnswersAsPredictDoes) {
  const json numbers = Fit("n.accrete", v1::Head::REGRESSION);
  Serve("n.accrete --token-file token");
  EXPECT_EQ(RowsOf(Post(kRequest).body), expected_);
  EXPECT_EQ(RowsOf(Must(Call(GrpcRequest(), Plain()))), expected_);
  EXPECT_EQ(RowsOf(Post(kRequest, {}, "/v2/models/n/infer").body), numbers);
  EXPECT_EQ(RowsOf(Post(Gzip(kRequest), {{"Content-Encoding", "gzip"}}).body), expected_);

  const json metadata = json::parse(Get("/v2/models/m").body);
  const std::string version = Hash(folder_.Read("m.accrete")).substr(0, 12);
  EXPECT_EQ(metadata["versions"], json::array({version}));
  EXPECT_EQ(metadata["inputs"][0], json::parse(R"({"name":"a","datatype":"FP64","shape":[-1]})"));
  EXPECT_EQ(metadata["inputs"][2]["datatype"], "BYTES");
  EXPECT_EQ(metadata["outputs"].size(), expected_[0].size());

  const std::string last = metadata["outputs"].back()["name"];
  const json one = json::parse(Post(StrCat(R"({"outputs":[{"name":")", last, "\"}],", kRequest + 1),
                                    {}, "/v2/models/m/versions/" + version + "/infer")
                                   .body);
  EXPECT_EQ(one["id"], "7");
  ASSERT_EQ(one["outputs"].size(), 1);
  EXPECT_EQ(one["outputs"][0]["data"][2], expected_[2][last]);
  EXPECT_THAT(Get("/metrics").body, HasSubstr("accrete_inference_rows_total{model=\"m\"} 12\n"));

  ModelInferRequest empty = GrpcRequest();
  for (auto& input : *empty.mutable_inputs()) {
    input.set_shape(0, 0);
    input.clear_contents();
  }
  EXPECT_EQ(Must(Call(empty, Plain())).outputs(0).shape(0), 0);
}

TEST_F(ServeTest, ReadsEachRowOnItsOwn) {
  folder_.Write("train.csv", Lines("amount;day;share;y", 200, [](int row) {
                  return StrCat(row * 9, ",5;", 1 + row % 28, "/", 1 + row % 12, "/2021;", row % 90,
                                "%;", row + row % 12);
                }));
  Succeed(folder_, "fit train.csv --label y --spec quick.yaml --out m.accrete");
  Serve();
  const auto ask = [&](const json& amounts, const json& days, const json& shares) {
    json request;
    for (const auto& [name, data] :
         {std::pair("amount", amounts), {"day", days}, {"share", shares}}) {
      request["inputs"].push_back(
          {{"name", name}, {"datatype", "BYTES"}, {"shape", {data.size()}}, {"data", data}});
    }
    return Post(request.dump()).body;
  };
  const auto twice = [](const char* cell) { return json::array({cell, cell}); };
  const json alone = RowsOf(ask(twice("1.234"), twice("3/4/2021"), twice("45%")))[0];
  EXPECT_EQ(RowsOf(ask(json::array({"1.234", "5,5"}), twice("3/4/2021"), twice("45%")))[0], alone);
  EXPECT_THAT(ask(twice("1"), json::array({"3/4/2021", "12/25/2021"}), twice("45%")),
              HasSubstr("row 2, column 'day': '12/25/2021' has day and month the other way"));
  EXPECT_THAT(ask(twice("1"), twice("3/4/2021"), twice("0.45")), HasSubstr("had the unit '%'"));
  EXPECT_THAT(server_->Errors(), HasSubstr("2025-12-31T12:00:00Z"));
}

TEST_F(ServeTest, OnlyHealthNeedsNoToken) {
  Serve();
  struct stat info {};
  ASSERT_EQ(stat((folder_ / "token").c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0600);
  EXPECT_THAT(server_->Errors(), Not(HasSubstr(token_)));
  EXPECT_EQ(RowsOf(Curl()).size(), 1);
  const std::string first = token_;
  Serve();
  EXPECT_EQ(token_, first);

  for (const std::string& wrong : {std::string(), first.substr(1) + "x", first + "0"}) {
    token_ = wrong;
    for (const char* path : {"/v2/health/live", "/v2/health/ready", "/v2/models/m/ready"})
      EXPECT_EQ(Get(path).status, 200) << path;
    for (const char* path : {"/v2", "/v2/models/m", "/metrics", "/elsewhere"})
      EXPECT_EQ(Get(path).status, 401) << path;
    EXPECT_EQ(Post(kRequest).status, 401);
    EXPECT_TRUE(absl::IsUnauthenticated(Call(GrpcRequest(), Plain()).status()));
    inference::ServerReadyResponse health;
    GRPCInferenceService::Stub(Plain()).ServerReady(NewCall(wrong, {}).get(), {}, &health);
    EXPECT_TRUE(health.ready());
  }

  Serve("--insecure");
  token_ = "";
  EXPECT_EQ(RowsOf(Post(kRequest).body), expected_);
  EXPECT_EQ(RowsOf(Must(Call(GrpcRequest(), Plain()))), expected_);
}

TEST_F(ServeTest, DoesNotStartUnsafelyOrWithoutAModel) {
  folder_.Write("open", "a-token-that-is-long-enough");
  chmod((folder_ / "open").c_str(), 0644);
  Must(WriteFile(folder_ / "empty", "\n", {.mode = 0600}));
  const std::string here = " --listen 127.0.0.1:0 --token-file ";
  for (const auto& [arguments, words] : std::map<std::string, std::string>{
           {"m.accrete --listen 0.0.0.0:0 --token-file token", "needs TLS"},
           {"m.accrete" + here + "open", "chmod 600"},
           {"m.accrete" + here + "empty", "at least 16"},
           {"m.accrete m.accrete" + here + "token", "two models"},
           {"rows.csv" + here + "token", "rows.csv"}}) {
    const Outcome outcome = Accrete(folder_, "serve " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
  Serve();
  EXPECT_THAT(Accrete(folder_, "serve m.accrete --token-file token --listen " + http_).err,
              HasSubstr("cannot listen"));
}

TEST_F(ServeTest, SpeaksOnlyTlsWithACertificate) {
  const Certificate own = Must(MakeCertificate("models.test"));
  folder_.Write("cert.pem", own.certificate);
  folder_.Write("key.pem", own.private_key);
  Serve("--token-file token --certificate cert.pem --key key.pem");
  EXPECT_EQ(RowsOf(Curl()).size(), 1);
  const auto channel = Dial(
      {.address = grpc_, .certificate = own.certificate, .server_name = "models.test"}, 1 << 20);
  EXPECT_EQ(RowsOf(Must(Call(GrpcRequest(), channel))), expected_);
  EXPECT_FALSE(Client().Get("/v2/health/live"));
  EXPECT_FALSE(Call(GrpcRequest(), Plain()).ok());
  token_ = "wrong";
  EXPECT_TRUE(absl::IsUnauthenticated(Call(GrpcRequest(), channel).status()));
}

TEST_F(ServeTest, SaysWhatIsWrongWithARequest) {
  Serve();
  const auto with = [](const std::string& from, const std::string& to) {
    std::string request = kRequest;
    return request.replace(request.find(from), from.size(), to);
  };
  for (const auto& [body, words] : std::map<std::string, std::string>{
           {"", "not valid JSON"},
           {"[]", "must be an object"},
           {"{}", "no inputs"},
           {R"({"inputs": [3]})", "each input must be"},
           {R"({"x":)" + std::string(1'000'000, '['), "nested deeper"},
           {with("red", "r\xff"), "UTF-8"},
           {with("\"shop\"", "\"shap\""), "no column 'shop'"},
           {with("0.125", "\"many\""), "row 1, column 'a': 'many' is not a number"},
           {with("0.125", "{}"), "`data` must hold"},
           {with("[3]", "[18446744073709551615]"), "its shape says"},
           {with("[3]", "[-3]"), "none negative"},
           {with("[3]", "[1, 3]"), "[N] or [N,1]"},
           {with("[3], \"data\": [0.125,", "[2], \"data\": ["), "the same number"},
           {with("FP64", "FP16"), "datatype 'FP16'"},
           {with("\"data\"", R"("parameters": {"binary_data_size": 24}, "x")"), "ends within"},
           {with(R"("id": "7")", R"("outputs": [{"name": "predictions"}])"), "'prediction'"}}) {
    const httplib::Response response = Post(body);
    EXPECT_EQ(response.status, 400) << words;
    EXPECT_THAT(json::parse(response.body).value("error", ""), HasSubstr(words));
  }
  EXPECT_EQ(Post(kRequest, {{"Inference-Header-Content-Length", "9999"}}).status, 400);
  EXPECT_EQ(Post(kRequest, {}, "/v2/models/%ff/infer").status, 404);
  EXPECT_EQ(Post(kRequest, {}, "/v2/models/m/versions/1/infer").status, 404);
  EXPECT_EQ(Get(kInfer).status, 405);

  ModelInferRequest request = GrpcRequest();
  request.mutable_inputs(2)->mutable_contents()->set_bytes_contents(1, "\xe2\x82");
  EXPECT_TRUE(Refused(Call(request, Plain()), "not UTF-8 in row 2"));
  request.add_raw_input_contents(std::string(23, '\0'));
  EXPECT_TRUE(Refused(Call(request, Plain()), "one for each input"));
  for (const char* raw : {"123456789012", "\xff\xff\xff\xff", ""})
    request.add_raw_input_contents(raw);
  EXPECT_TRUE(Refused(Call(request, Plain()), "23 bytes"));
  request.set_raw_input_contents(0, std::string(24, '\0'));
  EXPECT_TRUE(Refused(Call(request, Plain()), "ends within a text"));
  EXPECT_EQ(RowsOf(Post(kRequest).body), expected_);
}

TEST_F(ServeTest, KeepsToItsLimits) {
  Serve("--token-file token --max-rows 2 --max-request 2kB");
  EXPECT_THAT(Post(kRequest).body, HasSubstr("--max-rows is 2"));
  ModelInferRequest request = GrpcRequest();
  EXPECT_THAT(Call(request, Plain()).status().message(), HasSubstr("--max-rows is 2"));
  const std::string large(2001, ' ');
  request.set_id(large);
  EXPECT_THAT(Call(request, Plain()).status().message(), HasSubstr("larger than max"));
  EXPECT_EQ(Post(large.substr(1)).status, 400);
  EXPECT_EQ(Post(large).status, 413);
  EXPECT_EQ(Post(Gzip(large), {{"Content-Encoding", "gzip"}}).status, 413);

  const std::string inner = "GET /v2/health/live HTTP/1.1\r\n\r\n";
  for (const auto& [bytes, code] : std::map<std::string, std::string>{
           {StrCat(Head("Transfer-Encoding: chunked"), "7d1\r\n", large, "\r\n0\r\n\r\n"), "413"},
           {Head("Transfer-Encoding: chunked\r\nContent-Length: 5") + "0\r\n\r\n", "400"},
           {Head("X: " + std::string(40'000, 'x')), "400"},
           {Head("Connection: close\r\nRange: bytes=" + std::string(8000, '1') + "-"), "400"},
           // An unread body is not the next request.
           {StrCat("POST /v2 HTTP/1.1\r\nContent-Length: ", inner.size(), "\r\n\r\n", inner),
            "401"}}) {
    const Wire wire(http_);
    wire.Send(bytes);
    const std::string answer = wire.Receive();
    EXPECT_THAT(answer, StartsWith("HTTP/1.1 " + code));
    EXPECT_EQ(CountOf("Content-Length:", answer), 1) << answer;
  }
}

TEST_F(ServeTest, IdleConnectionsDoNotShutOthersOut) {
  Serve();
  std::vector<Wire> idle;
  idle.reserve(300);
  for (int i = 0; i < 300; ++i) idle.emplace_back(http_);
  httplib::Client client = Client();
  client.set_read_timeout(60);  // Less than a connection may otherwise be idle.
  EXPECT_EQ(Answered(client.Get("/v2/health/live")).status, 200);
}

TEST_F(ServeTest, TakesASoundReplacementAndNoOtherWithoutDroppingARequest) {
  const std::string first = folder_.Read("m.accrete");
  const json next = Fit("next.accrete", v1::Head::BINARY);
  const std::string second = folder_.Read("next.accrete");
  const std::map<std::string, json> by_version = {{Hash(first).substr(0, 12), expected_},
                                                  {Hash(second).substr(0, 12), next}};
  Serve();
  const std::jthread over_http([&](const std::stop_token& stop) {
    httplib::Client client = Client();
    client.set_keep_alive(true);
    while (!stop.stop_requested()) {
      const httplib::Result result = client.Post(kInfer, kRequest, "application/json");
      ASSERT_TRUE(result && result->status == 200);
      ASSERT_EQ(RowsOf(result->body), by_version.at(json::parse(result->body)["model_version"]));
    }
  });
  const std::jthread over_grpc([&, channel = Plain()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const absl::StatusOr<ModelInferResponse> response = Call(GrpcRequest(), channel);
      ASSERT_TRUE(response.ok()) << response.status();
      ASSERT_EQ(RowsOf(*response), by_version.at(response->model_version()));
    }
  });
  const auto overwrite = [&](const std::string& bytes) {
    std::ofstream(folder_ / "m.accrete", std::ios::binary) << bytes;
  };

  std::string flipped = second;
  flipped[flipped.size() / 2] ^= 1;
  folder_.Write("m.accrete", flipped);
  server_->AwaitOutput("model_refused");
  overwrite(second.substr(0, second.size() / 2));
  server_->AwaitOutput("model_refused", 2);
  std::filesystem::remove(folder_ / "m.accrete");
  server_->AwaitOutput("No such file");
  EXPECT_EQ(RowsOf(Post(kRequest).body), expected_);

  folder_.Write("m.accrete", second);
  server_->AwaitOutput("model_loaded", 2);
  EXPECT_EQ(RowsOf(Post(kRequest).body), next);
  overwrite(first);
  server_->AwaitOutput("model_loaded", 3);
  EXPECT_EQ(RowsOf(Post(kRequest).body), expected_);
  EXPECT_THAT(Get("/metrics").body, HasSubstr("{model=\"m\",outcome=\"loaded\"} 2\n"));
}

TEST_F(ServeTest, FinishesARequestInFlightWhenToldToStop) {
  Serve();
  {
    const Wire idle(http_);
    const Wire wire(http_);
    wire.Send(Head(StrCat("Expect: 100-continue\r\nContent-Length: ", std::strlen(kRequest))));
    ASSERT_THAT(wire.Receive("\r\n\r\n"), StartsWith("HTTP/1.1 100"));
    server_->Signal(SIGTERM);
    EXPECT_EQ(idle.Receive(), "");
    wire.Send(kRequest);
    EXPECT_THAT(wire.Receive("\r\n\r\n"), StartsWith("HTTP/1.1 200"));
    EXPECT_EQ(RowsOf(wire.Receive()), expected_);
  }
  EXPECT_EQ(server_->Wait().status, 0);
}

}  // namespace
}  // namespace accrete
