// What users can do with jobs, and what they cannot.

#include "tests/server/coordinator_fixture.h"

namespace accrete {
namespace {

using JobDeskTest = CoordinatorTest;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(JobDeskTest, MakesOneJobOfARepeatedRequestAndRefusesItsIdForAnother) {
  Must(Upload(Table()));
  v1::SubmitJobRequest request = Submission("iterations: 1");
  request.set_request_id("monday");
  const std::string job = Must(desk().Submit(user_, request)).id();
  Restart();
  EXPECT_EQ(Must(desk().Submit(user_, request)).id(), job);
  request.mutable_spec()->set_seed(5);
  EXPECT_TRUE(Refused(desk().Submit(user_, request), "belongs to job " + job));
  user_ = Caller("ben");
  Must(Upload(Table()));
  EXPECT_NE(Must(desk().Submit(user_, request)).id(), job);
}

TEST_F(JobDeskTest, GrantsNothingForKnowingAHash) {
  Submit("iterations: 1");
  user_ = Caller("ben");
  EXPECT_TRUE(absl::IsNotFound(desk().Submit(user_, Submission("iterations: 1")).status()));
  EXPECT_EQ(Must(desk().BeginUpload(user_, StartOf(Table())))->offset(), 0);
  const Blob forgery = Blob::Own(std::string(Table().size(), 'x'));
  EXPECT_TRUE(Refused(Transfer(desk().BeginUpload(user_, StartOf(Table())), forgery), "its hash"));
  EXPECT_TRUE(absl::IsNotFound(desk().Submit(user_, Submission("iterations: 1")).status()));
  Must(Fetch(Lease(), Hash(Table().bytes())));
}

TEST_F(JobDeskTest, OffersAReviewsBlobsToTheOwnerOfAJobThatEndedWithoutOne) {
  const std::string job = Submit("iterations: 1");
  const auto download = [&](const v1::TokenInfo& caller, const std::string& hash) {
    v1::DownloadBlobRequest request;
    request.set_id(job);
    request.set_hash(hash);
    return desk().OpenBlob(caller, request).status();
  };
  const std::string table = Hash(Table().bytes());
  CompleteNext(5);
  EXPECT_TRUE(absl::IsFailedPrecondition(desk().PlanReview(user_, job).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(download(user_, table)));

  Must(desk().Cancel(user_, job));
  const v1::Task task = Must(desk().PlanReview(user_, job));
  EXPECT_TRUE(absl::IsNotFound(desk().PlanReview(Caller("ben"), job).status()));
  for (const std::string& hash : {table, task.review().logits(0), task.review().models(0)}) {
    Must(download(user_, hash));
    EXPECT_TRUE(absl::IsNotFound(download(Caller("ben"), hash)));
  }
  const Blob other_table = Table("folds: 3");
  Must(Upload(other_table));
  EXPECT_TRUE(absl::IsFailedPrecondition(download(user_, Hash(other_table.bytes()))));

  Must(Resume(job, "", 1));
  CompleteAll();
  EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FINISHED);
  EXPECT_TRUE(absl::IsFailedPrecondition(download(user_, table)));
}

TEST_F(JobDeskTest, GoesOnWithAnUploadForItsOwnUserAlone) {
  const Blob table = Table();
  EXPECT_FALSE(Upload(table, 1000).ok());
  EXPECT_EQ(Must(desk().BeginUpload(Caller("ben"), StartOf(table)))->offset(), 0);
  auto upload = Must(desk().BeginUpload(user_, StartOf(table)));
  EXPECT_EQ(upload->offset(), 1000);
  EXPECT_EQ(Must(desk().BeginUpload(user_, StartOf(table))), nullptr);
  Must(Transfer(std::move(upload), table));
  EXPECT_TRUE(Must(desk().BeginUpload(user_, StartOf(table)))->has_all());
  Pass(3601);
  EXPECT_EQ(CountBlobs() + disk_.List("drafts")->size(), 0);
}

TEST_F(JobDeskTest, RefusesWhatIsNoTable) {
  for (const std::string& bytes :
       {std::string(), std::string("a,b\n1,2\n3,4\n"), std::string(99, 0)}) {
    const Blob blob = Blob::Own(bytes);
    Must(Upload(blob));
    EXPECT_TRUE(Refused(desk().Submit(user_, Submission("", blob)), "data set"));
  }
  v1::UploadRequest::Start start;
  start.set_hash("../store.db");
  EXPECT_TRUE(Refused(desk().BeginUpload(user_, start), "SHA-256"));
}

TEST_F(JobDeskTest, RefusesWhatIsPastALimit) {
  options_.max_jobs = 2;
  options_.max_upload_bytes = Table().size();
  Restart();
  const auto is_refused = [](const absl::Status& status, const std::string& words) {
    return absl::IsResourceExhausted(status) && absl::StrContains(status.message(), words);
  };
  EXPECT_TRUE(is_refused(Upload(Blob::Own(std::string(Table().size() + 1, 0))), "--max-upload"));
  const std::string job = Submit("iterations: 1");
  v1::SubmitJobRequest large = Submission("iterations: 1");
  large.mutable_spec()->add_ignore(std::string(4'000'000, 'x'));
  EXPECT_TRUE(is_refused(desk().Submit(user_, large).status(), "the spec is larger"));
  const Blob many_folds = Table("folds: 3");
  Must(Upload(many_folds));
  large = Submission("iterations: 1", many_folds);
  large.mutable_spec()->mutable_generator()->mutable_pool()->mutable_builders(0)->set_name(
      std::string(3'000'000, 'x'));
  EXPECT_TRUE(is_refused(desk().Submit(user_, large).status(), "times the folds"));
  Pass(3601);

  Submit("iterations: 1");
  EXPECT_TRUE(is_refused(desk().Submit(user_, Submission("")).status(), "--max-jobs"));
  Must(desk().Cancel(user_, job));
  Submit("iterations: 1");
  EXPECT_TRUE(is_refused(Resume(job), "--max-jobs"));

  Must(Upload(Blob::Own(std::string("one"))));
  EXPECT_TRUE(absl::IsCancelled(Upload(Blob::Own(std::string("two")), 1)));
  EXPECT_TRUE(is_refused(Upload(Blob::Own(std::string("three"))), "2 uploads"));
  Must(Upload(Blob::Own(std::string("two"))));
  user_ = Caller("ben");
  Submit("iterations: 1");
}

TEST_F(JobDeskTest, ListsOwnJobsInPagesAndEverybodysToAnAdministrator) {
  std::vector<std::string> jobs;
  for (const char* user : {"ada", "ben", "ada", "ada"}) {
    user_ = Caller(user);
    jobs.push_back(Submit("iterations: 1"));
  }
  Must(desk().Cancel(user_, jobs[2]));
  const auto list = [&](const v1::TokenInfo& caller, bool unfinished_only) {
    v1::ListJobsRequest request;
    request.set_page_size(2);
    request.set_unfinished_only(unfinished_only);
    std::vector<std::string> ids;
    do {
      const v1::ListJobsResponse page = Must(desk().ListJobs(caller, request));
      EXPECT_LE(page.jobs_size(), 2);
      for (const v1::JobStatus& job : page.jobs()) ids.push_back(job.id());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    return ids;
  };
  const v1::TokenInfo root = Caller("root", v1::TokenInfo::ADMIN);
  EXPECT_THAT(list(user_, false), ElementsAre(jobs[3], jobs[2], jobs[0]));
  EXPECT_THAT(list(user_, true), ElementsAre(jobs[3], jobs[0]));
  EXPECT_THAT(list(root, false), ElementsAre(jobs[3], jobs[2], jobs[1], jobs[0]));
  EXPECT_THAT(list(root, true), ElementsAre(jobs[3], jobs[1], jobs[0]));
}

TEST_F(JobDeskTest, ResumesToTheModelOfAJobThatWasNeverStopped) {
  const std::string whole = Submit("iterations: 4");
  CompleteAll();
  const std::string job = Submit("iterations: 2");
  CompleteNext(5 + 2);
  const v1::Lease running = Lease();
  const Blob before = Must(Download(job));
  EXPECT_TRUE(absl::IsFailedPrecondition(Resume(job, "", 1)));
  EXPECT_EQ(Must(desk().Cancel(user_, job)).state(), v1::JobStatus::CANCELLED);
  EXPECT_TRUE(IsRevoked(running));
  Pass(1e5);
  EXPECT_EQ(Must(Download(job)).bytes(), before.bytes());

  Must(Resume(job, "", 2));
  Restart();
  EXPECT_EQ(Lease().task().id(), running.task().id());
  Must(desk().Cancel(user_, job));
  Must(Resume(job));
  CompleteAll();
  EXPECT_THAT(Resume(job).message(), HasSubstr("--time or --iterations"));
  EXPECT_TRUE(Refused(Resume(job, "soon"), "not a length of time"));
  EXPECT_TRUE(Refused(Resume(job, "", -1), "at least 1"));
  Must(Resume(job, "", 1));
  CompleteAll();
  EXPECT_EQ(Must(Download(job)).bytes(), Must(Download(whole)).bytes());
}

TEST_F(JobDeskTest, ResumesAJobThatRanOutOfTimeBeforeItHadAModel) {
  for (const char* generator : {"{portfolio: {}}", "{simple_dnn: {}}"}) {
    Must(Upload(Table()));
    v1::SubmitJobRequest request = Submission("");
    *request.mutable_spec() = Spec(absl::StrCat("time: 1s\ngenerator: ", generator));
    const std::string job = Must(desk().Submit(user_, request)).id();
    for (int failure = 0; failure < 3; ++failure) {
      Lease();
      Pass(1.45);
      EXPECT_EQ(Read(job).status.state(), v1::JobStatus::FAILED);
      EXPECT_TRUE(absl::IsFailedPrecondition(Resume(job)));
      Must(Resume(job, failure < 2 ? "1s" : "1m"));
    }
    EXPECT_NEAR(Read(job).status.time_limit(), 60 + 3 * 1.45, 0.01);
    while (!Read(job).status.has_model()) CompleteNext(1);
    Must(desk().Cancel(user_, job));
  }
}

TEST_F(JobDeskTest, DeletesOnlyTheBlobsThatNoOtherJobUses) {
  const std::string kept = Submit("iterations: 1");
  EXPECT_TRUE(absl::IsFailedPrecondition(desk().Delete(user_, kept)));
  CompleteAll();
  Pass(1);
  const size_t blobs = CountBlobs();
  const std::string longer = Submit("iterations: 3");
  CompleteAll();
  EXPECT_GT(CountBlobs(), blobs);
  Must(desk().Delete(user_, longer));
  EXPECT_EQ(CountBlobs(), blobs);
  EXPECT_TRUE(absl::IsNotFound(desk().Get(user_, longer).status()));

  std::optional<JobDesk::Model> downloading = Must(desk().OpenModel(user_, kept));
  Must(desk().Delete(user_, kept));
  Must(UnpackModel(Must(ReadSource(downloading->file))));
  downloading.reset();
  Pass(1);
  EXPECT_EQ(CountBlobs(), 0);
}

}  // namespace

}  // namespace accrete
