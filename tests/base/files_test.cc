#include "base/files.h"

#include <sys/resource.h>

#include <csignal>

#include "tests/support/checks.h"

namespace accrete {
namespace {

namespace fs = std::filesystem;

TEST(WriteFile, KeepsTheOldFileAndLeavesNoDraftWhenItFails) {
  const Scratch folder;
  folder.Write("file", "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{16, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status status = WriteFile(folder / "file", std::string(100, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);

  EXPECT_FALSE(status.ok());
  EXPECT_EQ(folder.Read("file"), "old");
  EXPECT_THAT(folder.List(), testing::ElementsAre("file"));
}

TEST(WriteFile, CanRefuseToReplace) {
  const Scratch folder;
  Must(WriteFile(folder / "file", "first", {.replace = false}));
  EXPECT_TRUE(absl::IsAlreadyExists(WriteFile(folder / "file", "second", {.replace = false})));
  EXPECT_EQ(folder.Read("file"), "first");
}

TEST(WriteFile, WritesThroughALinkAndKeepsAPrivateFilePrivate) {
  const Scratch folder;
  Must(WriteFile(folder / "target", "old", {.mode = 0600}));
  fs::create_symlink("target", folder / "link");
  folder.Write("link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(folder.Read("target"), "new");
  EXPECT_EQ(fs::status(folder / "target").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST(CheckWritable, RefusesAFolderAndAMissingParent) {
  const Scratch folder;
  EXPECT_TRUE(CheckWritable(folder / "new").ok());
  EXPECT_TRUE(Refused(CheckWritable(folder / ""), "is a folder"));
  EXPECT_TRUE(absl::IsNotFound(CheckWritable(folder / "missing/new")));
}

TEST(LockFolder, AdmitsOneHolderAtATime) {
  const Scratch folder;
  {
    const Descriptor first = Must(LockFolder(folder / ""));
    EXPECT_TRUE(absl::IsFailedPrecondition(LockFolder(folder / "").status()));
  }
  EXPECT_TRUE(LockFolder(folder / "").ok());
}

}  // namespace

}  // namespace accrete
