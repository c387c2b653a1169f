#include <httplib.h>

#include <future>

#include "proto/rpc/transfer.h"
#include "tests/server/server_fixture.h"
#include "worker/worker.h"

namespace accrete {
namespace {

using testing::HasSubstr;
using Stub = v1::SearchService::Stub;

std::jthread StartWorking(Worker& worker) {
  return std::jthread([&](const std::stop_token& stop) { Must(worker.Run(stop)); });
}

TEST_F(ServerTest, KeepsItsSecretsPrivateAndNoTokenButInItsConnectionFile) {
  const std::string token = Enrol("ada").connection().token;
  const std::string admins = ChannelOf("state/client.json").connection().token;
  Must(Admin().Submit(table_, Spec()));
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(scratch_ / "state").permissions(), perms::owner_all);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch_ / "state")) {
    EXPECT_EQ(entry.status().permissions() & ~perms::owner_all, perms::none) << entry.path();
    if (!entry.is_regular_file()) continue;
    const Blob file = Must(ReadFile(entry.path()));
    EXPECT_FALSE(absl::StrContains(file.bytes(), token));
    EXPECT_EQ(absl::StrContains(file.bytes(), admins), entry.path().filename() == "client.json");
  }
}

TEST_F(ServerTest, IsNotTrustedUnderAnotherCertificate) {
  const auto other = Must(Listen("other"));
  Connection connection = Must(ReadConnectionFile(scratch_ / "state/client.json"));
  connection.certificate = Must(ReadConnectionFile(scratch_ / "other/client.json")).certificate;
  Must(WriteConnectionFile(scratch_ / "mixed.json", connection));
  EXPECT_TRUE(absl::IsUnavailable(Client(ChannelOf("mixed.json")).ListJobs().status()));
}

TEST_F(ServerTest, SharesNeitherItsFolderNorItsPort) {
  EXPECT_TRUE(absl::IsFailedPrecondition(Listen("state").status()));
  EXPECT_TRUE(absl::IsUnavailable(Listen("other", {.listen = server_->address()}).status()));
  EXPECT_FALSE(scratch_.Has("other/client.json"));
  EXPECT_EQ(Must(Listen("other"))->coordinator().keyring().List().size(), 3);
}

TEST_F(ServerTest, KeepsItsIdentityAcrossARestartButNoRevokedToken) {
  const Connection before = Must(ReadConnectionFile(scratch_ / "state/client.json"));
  Restart();
  const Connection after = Must(ReadConnectionFile(scratch_ / "state/client.json"));
  EXPECT_EQ(after.token, before.token);
  EXPECT_EQ(after.certificate, before.certificate);
  EXPECT_EQ(after.address, server_->address());

  Must(Admin().RevokeTokens("admin"));
  Restart();
  Must(Admin().ListTokens());
  EXPECT_TRUE(absl::IsUnauthenticated(Client(WithToken(before.token)).ListJobs().status()));
}

TEST_F(ServerTest, TakesUpTheFilesOfInitInAnEmptyFolder) {
  Must(InitStateFolder(scratch_ / "secrets", "trainer.example:7070", {}));
  Must(InitStateFolder(scratch_ / "secrets", "", {}));
  const Connection prepared = Must(ReadConnectionFile(scratch_ / "secrets/worker.json"));
  EXPECT_EQ(prepared.address, "trainer.example:7070");
  Must(MakePrivateFolder(scratch_ / "volume"));
  for (const std::string name : {"identity.json", "client.json", "worker.json"})
    scratch_.Write("volume/" + name, scratch_.Read("secrets/" + name));
  const auto server = Must(Listen("volume"));
  EXPECT_EQ(ChannelOf("volume/worker.json").connection().token, prepared.token);
  EXPECT_EQ(ChannelOf("volume/worker.json").connection().certificate, prepared.certificate);
  Must(WorkClient(ChannelOf("volume/worker.json")).LeaseTask({}));
}

TEST_F(ServerTest, RemovesNoBlobDuringABackupAndBacksUpAllButADamagedOne) {
  const std::string deleted = Must(Admin().Submit(table_, Spec()));
  Must(Admin().Cancel(deleted));
  auto backing_up =
      OpenDiskFileSystem(scratch_ / "state")->LockBlobs(FileSystem::LockKind::kAwaitShare);
  Must(Admin().Delete(deleted));
  EXPECT_EQ(scratch_.List("state/blobs").size(), 1);
  backing_up.reset();
  server_->coordinator().store().Collect();
  EXPECT_EQ(scratch_.List("state/blobs").size(), 0);

  const std::string job = Must(Admin().Submit(table_, Spec()));
  Must(Admin().Submit(DatasetOf(SampleCsv(v1::Head::BINARY, 50)), Spec()));
  const std::string file = "blobs/" + Hash(PackDataset(table_).bytes());
  scratch_.Write("state/" + file, "damaged");
  EXPECT_THAT(BackUpStateFolder(scratch_ / "state", scratch_ / "copy").message(),
              HasSubstr(file + ", in job " + job + " of admin"));
  EXPECT_EQ(scratch_.List("copy/blobs").size(), 1);
  const auto restored = Must(Listen("copy"));
  EXPECT_EQ(Must(Client(ChannelOf("copy/client.json")).ListJobs()).jobs_size(), 2);
}

TEST_F(ServerTest, GoesOnWithAnUploadAfterARestartAndChecksTheSpecItself) {
  const Dataset large = DatasetOf(SampleCsv(v1::Head::BINARY, 30000));
  const Blob packed = PackDataset(large);
  const auto send = [&](size_t bytes) {
    const Channel channel = ChannelOf("state/client.json");
    Stub stub(channel.transport());
    const auto call = channel.NewCall();
    const auto stream = stub.UploadDataset(call.get());
    v1::UploadRequest request;
    *request.mutable_start() = Announce(packed);
    v1::UploadResponse response;
    EXPECT_TRUE(stream->Write(request) && stream->Read(&response));
    request.set_data(std::string(packed.bytes().substr(response.offset(), bytes)));
    stream->WriteLast(request, {});
    EXPECT_EQ(stream->Finish().error_code(), grpc::CANCELLED);
    return response.offset();
  };
  EXPECT_EQ(send(300'000), 0);
  Restart();
  EXPECT_EQ(send(1), 300'000);
  v1::JobSpec spec = Spec();
  EXPECT_EQ(Must(Admin().Get(Must(Admin().Submit(large, spec)))).state(), v1::JobStatus::QUEUED);
  spec.set_folds(-1);
  EXPECT_TRUE(Refused(Admin().Submit(large, spec), "folds is -1"));
}

TEST_F(ServerTest, GoesOnWithADownloadUnlessTheModelHasChanged) {
  Worker worker(ChannelOf("state/worker.json"), {});
  const std::jthread working = StartWorking(worker);
  const std::string job = Must(Admin().Submit(
      table_, Spec("{iterations: 1, generator: {pool: {builders: {name: a, net: {hidden: [300, "
                   "300], epochs: 2}}}}}")));
  Must(Admin().Wait(job));
  const Blob model = Must(Admin().Download(job));
  const auto download = [&](const v1::Bookmark& bookmark) {
    const Channel channel = ChannelOf("state/client.json");
    v1::DownloadModelRequest request;
    request.set_id(job);
    *request.mutable_bookmark() = bookmark;
    std::vector<v1::Chunk> chunks;
    const auto call = channel.NewCall();
    Must(channel.Outcome(ReadStream(*Stub(channel.transport()).DownloadModel(call.get(), request),
                                    *call, [&](const v1::Chunk& chunk) {
                                      chunks.push_back(chunk);
                                      return absl::OkStatus();
                                    })));
    return chunks;
  };
  const v1::Chunk first = download({}).front();
  ASSERT_LT(first.data().size(), model.size());
  std::string joined = first.data();
  for (const v1::Chunk& chunk : download(BookmarkAfter(first))) joined += chunk.data();
  EXPECT_EQ(Hash(joined), Hash(model.bytes()));

  v1::ResumeJobRequest more;
  more.set_id(job);
  more.set_iterations(1);
  Must(Admin().Resume(more));
  Must(Admin().Wait(job));
  EXPECT_EQ(download(BookmarkAfter(first)).front().offset(), 0);
}

TEST_F(ServerTest, FinishesAJobWhoseWatcherReadsNothingAndLimitsAUsersStreams) {
  Restart({.coordinator = {.max_streams = 1}});
  const Client user(Enrol("ada"));
  // Its reports far outgrow what the connection will buffer.
  const std::string job = Must(user.Submit(
      table_, Spec("{iterations: 24, generator: {pool: {builders: {name: " +
                   std::string(100'000, 'a') + ", net: {epochs: 1}}}}, strategies: [solo]}")));
  std::promise<void> watching;
  std::promise<void> finished;
  int reports = 0;
  auto watcher = std::async(std::launch::async, [&, is_first = true]() mutable {
    return user.Wait(job, [&](const v1::JobUpdate& update) {
      reports += update.has_report();
      if (!std::exchange(is_first, false)) return absl::OkStatus();
      watching.set_value();
      finished.get_future().wait();
      return absl::OkStatus();
    });
  });
  watching.get_future().wait();
  EXPECT_TRUE(absl::IsResourceExhausted(user.Reports(job).status()));

  Worker worker(ChannelOf("state/worker.json"), {});
  const std::jthread working = StartWorking(worker);
  EXPECT_EQ(Admin().Wait(job).value_or(v1::JobStatus()).iterations(), 24);
  finished.set_value();
  Must(watcher.get());
  EXPECT_EQ(reports, 24);
  EXPECT_EQ(Must(user.Reports(job)).size(), 24);
}

TEST_F(ServerTest, ShowsMetricsOnlyToAMonitorOrAnAdministrator) {
  Restart({.metrics = "127.0.0.1:0"});
  Must(Admin().Submit(table_, Spec("generator: {pool: {builders: {name: a, net: {}}}}")));
  Must(WorkClient(ChannelOf("state/worker.json")).LeaseTask({}));
  const std::string url = server_->metrics_url();
  const auto get = [&](const std::string& token) {
    httplib::Client http(url.substr(0, url.rfind('/')));
    return http.Get("/metrics", {{"Authorization", "Bearer " + token}}).value();
  };
  EXPECT_EQ(get("").status, 401);
  EXPECT_EQ(get(Enrol("ada").connection().token).status, 403);
  const std::string text = get(Enrol("prometheus", v1::TokenInfo::MONITOR).connection().token).body;
  for (const char* line : {"accrete_queued_tasks 1\n", "accrete_leases 1\n", "accrete_workers 1\n",
                           "accrete_task_retries_total{cause=\"expired\"} 0\n",
                           "accrete_task_seconds_count{kind=\"train\"} 0\n"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
}

TEST_F(ServerTest, ServesMetricsOnlyOverTlsOnAnAddressThatItDoesNotKnowAsLoopback) {
  Restart({.metrics = "127.0.0.2:0"});
  const std::string url = server_->metrics_url();
  ASSERT_THAT(url, testing::StartsWith("https://"));
  const int port = std::stoi(url.substr(url.rfind(':') + 1));
  const Connection connection = ChannelOf("state/client.json").connection();
  const httplib::Headers token = {{"Authorization", "Bearer " + connection.token}};
  EXPECT_FALSE(httplib::Client("127.0.0.2", port).Get("/metrics", token));

  scratch_.Write("trusted.pem", connection.certificate);
  httplib::SSLClient https(connection.server_name, port);
  https.set_hostname_addr_map({{connection.server_name, "127.0.0.2"}});
  https.set_ca_cert_path(scratch_ / "trusted.pem");
  const httplib::Result answer = https.Get("/metrics", token);
  ASSERT_TRUE(answer) << answer.error();
  EXPECT_THAT(answer->body, HasSubstr("accrete_slots 0\n"));
}

}  // namespace

}  // namespace accrete
