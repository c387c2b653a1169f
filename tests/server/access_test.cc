// Walks every method that the coordinator serves, so that a new one cannot be left open.

#include <google/protobuf/text_format.h>

#include <map>

#include "absl/strings/str_replace.h"
#include "accrete/v1/services.grpc.pb.h"
#include "tests/server/server_fixture.h"
#include "worker/worker.h"

namespace accrete {
namespace {

using google::protobuf::MethodDescriptor;
using Role = v1::TokenInfo::Role;

struct Rule {
  // Names what is the owner's, by $job, $table, $lease and $empty.
  std::string request;
  // What another user of the same role gets. A method that gives OK is checked below.
  grpc::StatusCode stranger;
  grpc::StatusCode owner = grpc::OK;
};

const std::map<std::string, Role> kRoles = {{"SearchService", v1::TokenInfo::USER},
                                            {"WorkService", v1::TokenInfo::WORKER},
                                            {"RosterService", v1::TokenInfo::PS},
                                            {"TokenService", v1::TokenInfo::ADMIN}};

const std::map<std::string, Rule> kRules = {
    // The stranger is asked for the bytes, and sends none.
    {"UploadDataset", {"start {hash: '$table' size: 1}", grpc::CANCELLED}},
    {"SubmitJob", {"spec {label: 'y'} dataset: '$table'", grpc::NOT_FOUND}},
    {"ListJobs", {"", grpc::OK}},
    {"ListWorkers", {"", grpc::OK}},
    {"GetJob", {"id: '$job'", grpc::NOT_FOUND}},
    {"GetReports", {"id: '$job'", grpc::NOT_FOUND}},
    {"WatchJob", {"id: '$job'", grpc::NOT_FOUND}},
    {"CancelJob", {"id: '$job'", grpc::NOT_FOUND}},
    {"ResumeJob", {"id: '$job' iterations: 1", grpc::NOT_FOUND}},
    {"DeleteJob", {"id: '$job'", grpc::NOT_FOUND}},
    {"DownloadModel", {"id: '$job'", grpc::NOT_FOUND}},
    {"GetReviewTask", {"id: '$job'", grpc::NOT_FOUND}},
    {"GetEntries", {"id: '$job'", grpc::NOT_FOUND, grpc::FAILED_PRECONDITION}},
    {"DownloadBlob", {"id: '$job' hash: '$table'", grpc::NOT_FOUND, grpc::FAILED_PRECONDITION}},
    {"AnswerQuestion",
     {"id: '$job' question: BUILDERS", grpc::NOT_FOUND, grpc::FAILED_PRECONDITION}},
    {"LeaseTask", {"id: 'w'", grpc::OK}},
    {"Heartbeat", {"leases: '$lease'", grpc::OK}},
    {"GetBlob", {"lease: '$lease' hash: '$table'", grpc::ABORTED}},
    {"GetSmallBlobs", {"lease: '$lease' hashes: '$table'", grpc::ABORTED}},
    {"PutBlob", {"start {lease: '$lease' hash: '$empty'}", grpc::ABORTED}},
    {"CompleteTask", {"lease: '$lease'", grpc::ABORTED}},
    {"Attend", {"address: 'a:1' certificate: 'c'", grpc::OK}},
    // Administrators have no secrets from each other.
    {"CreateToken", {"user: 'new'", grpc::OK}},
    {"ListTokens", {"", grpc::OK}},
    {"RevokeTokens", {"name: 'nobody'", grpc::NOT_FOUND, grpc::NOT_FOUND}},
};

std::vector<const MethodDescriptor*> AllMethods() {
  std::vector<const MethodDescriptor*> methods;
  const google::protobuf::FileDescriptor& file = *v1::Chunk::descriptor()->file();
  for (int i = 0; i < file.service_count(); ++i) {
    for (int j = 0; j < file.service(i)->method_count(); ++j)
      methods.push_back(file.service(i)->method(j));
  }
  return methods;
}

// The owner has a job that has finished, and another of which the owner's worker holds a task.
class AccessTest : public ServerTest {
 protected:
  AccessTest() {
    const Client user(Enrol("owner"));
    const v1::JobSpec spec =
        Spec("{iterations: 1, generator: {pool: {builders: {name: a, net: {}}}}}");
    job_ = Must(user.Submit(table_, spec));
    {
      Worker worker(server_->Connect("helper", v1::TokenInfo::WORKER), {});
      const std::jthread working([&](const std::stop_token& stop) { Must(worker.Run(stop)); });
      Must(user.Wait(job_));
    }
    Must(user.Submit(table_, spec));
    lease_ = Must(WorkClient(worker_).LeaseTask({})).lease();
  }

  grpc::StatusCode Try(const Channel& channel, const MethodDescriptor& method,
                       bool with_token = true) {
    const std::unique_ptr<google::protobuf::Message> request(
        google::protobuf::MessageFactory::generated_factory()
            ->GetPrototype(method.input_type())
            ->New());
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
        absl::StrReplaceAll(kRules.at(method.name()).request, {{"$job", job_},
                                                               {"$table", lease_.task().dataset()},
                                                               {"$lease", lease_.id()},
                                                               {"$empty", Hash("")}}),
        request.get()));
    return Call(channel, "/" + method.service()->full_name() + "/" + method.name(),
                request->SerializeAsString(), with_token);
  }

  const Channel worker_ = Enrol("owner", v1::TokenInfo::WORKER);
  std::string job_;
  v1::Lease lease_;
};

class EveryMethod : public AccessTest,
                    public testing::WithParamInterface<const MethodDescriptor*> {};

TEST_P(EveryMethod, AdmitsOnlyItsOwnRoleToWhatIsItsOwn) {
  const MethodDescriptor& method = *GetParam();
  ASSERT_TRUE(kRules.contains(method.name())) << "give the new method a rule";
  const Role role = kRoles.at(method.service()->name());
  const Channel owner = role == v1::TokenInfo::WORKER ? worker_ : Enrol("owner", role);
  const Channel revoked = Enrol("gone", role);
  Must(Admin().RevokeTokens("gone"));

  EXPECT_EQ(Try(owner, method, /*with_token=*/false), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Try(WithToken(Keyring::NewToken()), method), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Try(WithToken(Hash(owner.connection().token)), method), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Try(revoked, method), grpc::UNAUTHENTICATED);
  // Within the process there is no TLS to check first, and the handler itself must refuse.
  EXPECT_EQ(Try(server_->Connect("owner", role), method, /*with_token=*/false),
            grpc::UNAUTHENTICATED);
  for (int number = 0; number < v1::TokenInfo::Role_ARRAYSIZE; ++number) {
    const auto other = static_cast<Role>(number);
    if (other == role || (other == v1::TokenInfo::ADMIN && role == v1::TokenInfo::USER)) continue;
    EXPECT_EQ(Try(Enrol("owner", other), method), grpc::PERMISSION_DENIED) << other;
  }
  EXPECT_EQ(Try(Enrol("stranger", role), method), kRules.at(method.name()).stranger);
  EXPECT_EQ(Try(owner, method), kRules.at(method.name()).owner);
}

INSTANTIATE_TEST_SUITE_P(Access, EveryMethod, testing::ValuesIn(AllMethods()),
                         [](const auto& method) { return method.param->name(); });

TEST_F(AccessTest, ShowsAStrangerNoJobAndRenewsNoLeaseForOne) {
  EXPECT_EQ(Must(Client(Enrol("stranger")).ListJobs()).jobs_size(), 0);
  EXPECT_EQ(Must(Admin().ListJobs()).jobs_size(), 2);
  Must(Admin().Download(job_));
  v1::HeartbeatRequest request;
  request.add_leases(lease_.id());
  EXPECT_EQ(
      Must(WorkClient(Enrol("stranger", v1::TokenInfo::WORKER)).Heartbeat(request)).revoked_size(),
      1);
  EXPECT_EQ(Must(WorkClient(worker_).Heartbeat(request)).revoked_size(), 0);
}

TEST_F(AccessTest, GivesSmallBlobsOnlyIfAllAreTheTasks) {
  v1::GetSmallBlobsRequest request;
  request.set_lease(lease_.id());
  request.add_hashes(lease_.task().dataset());
  const v1::GetSmallBlobsResponse given = Must(WorkClient(worker_).GetSmallBlobs(request, {}));
  ASSERT_EQ(given.blobs_size(), 1);
  EXPECT_EQ(Hash(given.blobs(0)), lease_.task().dataset());
  request.add_hashes(Hash("another's"));
  EXPECT_TRUE(absl::IsPermissionDenied(WorkClient(worker_).GetSmallBlobs(request, {}).status()));
}

TEST_F(ServerTest, LeavesOnlyHealthOpen) {
  const Channel channel = ChannelOf("state/client.json");
  EXPECT_EQ(Call(channel, "/grpc.health.v1.Health/Check", "", false), grpc::OK);
  const std::string reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
  const std::string list_services("\x3a\x00", 2);
  EXPECT_EQ(Call(channel, reflection, list_services, false), grpc::UNAUTHENTICATED);
  EXPECT_EQ(Call(channel, reflection, list_services), grpc::OK);
  EXPECT_EQ(Call(channel, "/some.later.Service/Method", "", false), grpc::UNAUTHENTICATED);
}

TEST_F(ServerTest, EndsAWatchWithItsToken) {
  const Client user(Enrol("ada"));
  const std::string job = Must(user.Submit(table_, Spec()));
  const auto revoke = [&](const v1::JobUpdate& /*update*/) {
    Admin().RevokeTokens("ada").IgnoreError();
    return absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsUnauthenticated(user.Wait(job, revoke).status()));
}

}  // namespace

}  // namespace accrete
