#include "tests/server/coordinator_fixture.h"

namespace accrete {
namespace {

using testing::HasSubstr;

class StorageFaultsTest : public CoordinatorTest {
 protected:
  void Damage(const std::string& hash) { Must(disk_.Change("blobs/" + hash, {3, "?"})); }
};

TEST_F(StorageFaultsTest, AFullDiskHoldsAJobUpAndCostsItNothing) {
  const std::string whole = Submit("iterations: 1");
  CompleteAll();
  const std::string job = Submit("iterations: 1");
  const v1::Lease lease = Lease();
  disk_.set_capacity(disk_.used());
  EXPECT_TRUE(absl::IsResourceExhausted(Complete(lease)));
  EXPECT_TRUE(absl::IsResourceExhausted(dispatcher().LeaseTask(worker_, info_, 0).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(desk().Submit(user_, Submission("")).status()));
  EXPECT_THAT(Read(job).status.waiting(), HasSubstr("disk is full"));
  EXPECT_EQ(Read(job).status.running_tasks(), 1);
  EXPECT_EQ(Must(desk().ListJobs(user_, {})).jobs_size(), 2);
  const Blob expected = Must(Download(whole));

  disk_.set_capacity(SIZE_MAX);
  Must(Complete(lease));
  CompleteAll();
  EXPECT_EQ(Must(Download(job)).bytes(), expected.bytes());
}

TEST_F(StorageFaultsTest, JobsCanBeDeletedOnAFullDisk) {
  const std::string job = Submit("iterations: 2");
  CompleteNext(7);
  Pass(1);
  disk_.set_capacity(disk_.used());
  Must(desk().Cancel(user_, job));
  Must(desk().Delete(user_, job));
  EXPECT_EQ(CountBlobs(), 0);
}

TEST_F(StorageFaultsTest, ADamagedTableStopsItsJobUntilItIsUploadedAgain) {
  const std::string whole = Submit("iterations: 2");
  CompleteAll();
  const std::string job = Submit("iterations: 2");
  CompleteNext(6);
  const v1::Lease lease = Lease();
  Damage(lease.task().dataset());
  EXPECT_TRUE(absl::IsDataLoss(Fetch(lease, lease.task().dataset()).status()));
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FAILED);
  EXPECT_THAT(Read(job).status.reason(), HasSubstr("blobs/" + lease.task().dataset()));
  Must(Download(job));

  Must(Upload(Table()));
  Must(Resume(job));
  const v1::Lease again = Lease();
  Must(Fetch(again, again.task().dataset()));
  Must(Complete(again));
  CompleteAll();
  EXPECT_EQ(Must(Download(job)).bytes(), Must(Download(whole)).bytes());
}

TEST_F(StorageFaultsTest, ADamagedCheckpointOnlyMakesItsTaskStartOver) {
  const std::string job = Submit("iterations: 1");
  v1::Lease lease = Lease();
  Must(Put(lease, Blob::Own(lease.id()), /*is_checkpoint=*/true));
  HandBack(lease);
  lease = Lease();
  Damage(lease.checkpoint());
  EXPECT_TRUE(absl::IsDataLoss(Fetch(lease, lease.checkpoint()).status()));
  HandBack(lease);
  EXPECT_EQ(Lease().checkpoint(), "");
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::RUNNING);
}

TEST_F(StorageFaultsTest, ADamagedOrMissingMemberIsNeverHandedOut) {
  const std::string job = Submit("iterations: 1");
  CompleteAll();
  const std::string hash = Hash(Must(UnpackModel(Must(Download(job)))).folds[0].bytes());
  Damage(hash);
  EXPECT_THAT(Download(job).status().message(),
              HasSubstr(hash + " in the state folder is damaged"));
  Must(disk_.Remove("blobs/" + hash));
  EXPECT_THAT(Download(job).status().message(),
              HasSubstr(hash + " in the state folder is missing"));
}

TEST_F(StorageFaultsTest, RefusesAStoreThatIsLostDamagedOrOfALaterFormat) {
  Submit("iterations: 1");
  coordinator_.reset();
  const std::string intact(Must(disk_.Read("store.db", 0, SIZE_MAX)).bytes());
  constexpr size_t kVersionAt = 63;
  Must(disk_.Change("store.db", {kVersionAt, "\x02"}));
  EXPECT_TRUE(Refused(Coordinator::Open(disk_, options_), "later format (version 2"));
  Must(disk_.Change("store.db", {0, "no database"}));
  EXPECT_TRUE(absl::IsDataLoss(Coordinator::Open(disk_, options_).status()));
  Must(disk_.Change("store.db", {0}));
  EXPECT_TRUE(Refused(Coordinator::Open(disk_, options_), "has lost its store.db"));
  Must(disk_.Remove("store.db"));
  EXPECT_TRUE(Refused(Coordinator::Open(disk_, options_), "has lost its store.db"));

  Must(disk_.Change("store.db", {0, intact}));
  coordinator_ = Must(Coordinator::Open(disk_, options_));
  const v1::Lease lease = Lease();
  Must(Fetch(lease, lease.task().dataset()));
}

TEST_F(StorageFaultsTest, KeepsTokensAndRevocationsAcrossAPowerCut) {
  Must(coordinator_->keyring().Add("one", "ada", v1::TokenInfo::USER));
  Must(coordinator_->keyring().Add("two", "ben", v1::TokenInfo::USER));
  Must(coordinator_->keyring().Revoke("ben"));
  Restart();
  EXPECT_FALSE(coordinator_->keyring().Find("one").value().revoked());
  EXPECT_TRUE(coordinator_->keyring().Find("two").value().revoked());
}

// What the store counts on, from every file system.
TEST(FileSystems, KeepOneContract) {
  const Scratch scratch;
  std::vector<std::unique_ptr<FileSystem>> all;
  all.push_back(OpenDiskFileSystem(scratch / ""));
  all.push_back(MakeMemoryFileSystem());
  all.push_back(std::make_unique<SimulatedDisk>());
  for (const std::unique_ptr<FileSystem>& files : all) {
    Must(files->MakeFolder("f"));
    Must(files->MakeFolder("f"));
    for (const std::string piece : {"", "abc", "def"}) Must(files->Append("f/a", Blob::Own(piece)));
    Must(files->Append("f/b", Blob::Own(std::string("old"))));
    Must(files->Sync("f/a"));
    Must(files->Rename("f/a", "f/b"));
    EXPECT_THAT(Must(files->List("f")), testing::ElementsAre("b"));
    EXPECT_EQ(Must(files->Size("f/b")), 6);
    EXPECT_EQ(Must(files->Read("f/b", 2, 99)).bytes(), "cdef");
    EXPECT_EQ(Must(files->Read("f/b", 50, 9)).bytes(), "");
    Must(files->Remove("f/b"));
    EXPECT_TRUE(absl::IsNotFound(files->Remove("f/b")));
    EXPECT_TRUE(absl::IsNotFound(files->Size("f/b").status()));
    EXPECT_TRUE(absl::IsNotFound(files->Read("f/b", 0, 1).status()));
  }
}

}  // namespace

}  // namespace accrete
