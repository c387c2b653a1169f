#include "client/tensorboard/log_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/clock.h"
#include "base/status.h"

namespace accrete::tensorboard {
namespace {

namespace fs = std::filesystem;

// TensorBoard reads every file with this in its name.
constexpr const char* kEventMark = "tfevents";

std::string FileNameOf(const std::string& job) {
  return absl::StrCat("events.out.", kEventMark, ".accrete-", PlainName(job));
}

absl::Status CannotUse(const std::string& path, const std::string& cause) {
  return BadInput("cannot write into ", path, ": ", cause);
}

absl::Status CheckCanBeMade(const std::string& path) {
  std::error_code error;
  fs::path nearest = fs::absolute(path, error);
  while (!fs::exists(fs::symlink_status(nearest, error)) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  if (!fs::is_directory(nearest, error))
    return CannotUse(path, nearest.string() + " is not a folder");
  if (access(nearest.c_str(), W_OK | X_OK) == 0) return absl::OkStatus();
  return CannotUse(path, std::generic_category().message(errno));
}

}  // namespace

std::string PlainName(const std::string& text) {
  constexpr size_t kLongest = 100;
  constexpr size_t kHashDigits = 12;
  std::string name = text.substr(0, kLongest);
  std::ranges::replace_if(
      name, [](char letter) { return !absl::ascii_isalnum(letter) && letter != '-'; }, '_');
  if (name == text && !name.empty()) return name;
  return absl::StrCat(name, "-", Hash(text).substr(0, kHashDigits));
}

absl::Status LogFolder::Check(const std::string& path, const std::string& job) {
  RETURN_IF_ERROR(CheckCanBeMade(path));
  // A job's first file is its root run's, so there is no need to look deeper.
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!absl::StrContains(name, kEventMark) || name == FileNameOf(job)) continue;
    return BadInput(path,
                    " has the runs of another job; delete it or name a new folder. TensorBoard ",
                    "compares jobs that share a parent, like logs/first and logs/second");
  }
  return absl::OkStatus();
}

absl::StatusOr<LogFolder> LogFolder::Open(const std::string& path, const std::string& job) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return CannotUse(path, error.message());
  Descriptor lock(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.is_open()) return CannotUse(path, std::generic_category().message(errno));
  // Some network file systems cannot lock a folder, and go without.
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::FailedPreconditionError(
        absl::StrCat("another process is writing into ", path, "; stop it or name a new folder"));
  }
  RETURN_IF_ERROR(Check(path, job));
  LogFolder folder(path, job, std::move(lock));
  RETURN_IF_ERROR(folder.RunAt({}).status());
  RETURN_IF_ERROR(folder.Flush());
  return folder;
}

LogFolder::LogFolder(fs::path path, const std::string& job, Descriptor lock)
    : path_(std::move(path)), file_name_(FileNameOf(job)), lock_(std::move(lock)) {}

absl::StatusOr<Run*> LogFolder::RunAt(const std::vector<std::string>& folders) {
  fs::path file = path_;
  for (const std::string& folder : folders) file /= PlainName(folder);
  file /= file_name_;
  auto found = runs_.find(file);
  if (found == runs_.end()) {
    ASSIGN_OR_RETURN(Run run, Run::Open(file, UnixSeconds()));
    found = runs_.emplace(file, std::move(run)).first;
  }
  touched_.insert(&found->second);
  return &found->second;
}

absl::Status LogFolder::Flush() {
  for (Run* run : std::exchange(touched_, {})) RETURN_IF_ERROR(run->Flush());
  return absl::OkStatus();
}

}  // namespace accrete::tensorboard
