// python/tests/test_watching.py reads the events themselves, with TensorBoard's own reader.

#include "client/tensorboard/log_folder.h"

#include <filesystem>
#include <set>

#include "client/tensorboard/summaries.h"
#include "tests/support/checks.h"

namespace accrete::tensorboard {
namespace {

namespace fs = std::filesystem;

TEST(LogFolder, KeepsEveryNameInsideAndApart) {
  const Scratch scratch;
  LogFolder folder = Must(LogFolder::Open(scratch / "in/logs", "../job"));
  const std::vector<std::string> names = {"..",  "../../../out",       "/out", "", "a/b",
                                          "a_b", std::string(999, 'x')};
  for (const std::string& name : names) {
    v1::Activity activity;
    activity.set_subnetwork(name);
    activity.add_checks();
    Must(AddCurves(activity, folder));
  }
  Must(folder.Flush());

  std::multiset<fs::path> homes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(scratch / "")) {
    if (entry.is_regular_file()) homes.insert(entry.path().parent_path().parent_path());
  }
  EXPECT_EQ(homes.count(scratch / "in/logs/subnetwork"), names.size());
  EXPECT_EQ(homes.size(), names.size() + 1);  // The root run.
}

TEST(LogFolder, KeepsMarkupOutOfTheArchitecture) {
  const Scratch scratch;
  LogFolder folder = Must(LogFolder::Open(scratch / "logs", "job"));
  v1::IterationReport report;
  v1::CandidateReport& candidate = *report.add_candidates();
  candidate.set_included(true);
  candidate.mutable_evaluation();
  for (const char* name : {"t0_a", "`<b>"}) candidate.add_members()->set_name(name);
  Must(AddIteration(report, folder));
  Must(folder.Flush());
  const Blob events = Must(ReadFile(fs::directory_iterator(scratch / "logs/eval")->path()));
  EXPECT_THAT(std::string(events.bytes()), testing::HasSubstr("`| t0_a | __b_-"));
}

TEST(LogFolder, HasOneWriterAndOneJob) {
  const Scratch scratch;
  {
    const LogFolder first = Must(LogFolder::Open(scratch / "logs", "job"));
    EXPECT_TRUE(absl::IsFailedPrecondition(LogFolder::Open(scratch / "logs", "job").status()));
  }
  EXPECT_TRUE(Refused(LogFolder::Open(scratch / "logs", "other"), "another job"));
  EXPECT_TRUE(LogFolder::Open(scratch / "logs", "job").ok());
}

}  // namespace
}  // namespace accrete::tensorboard
