#ifndef ACCRETE_CLIENT_TENSORBOARD_LOG_FOLDER_H_
#define ACCRETE_CLIENT_TENSORBOARD_LOG_FOLDER_H_

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/tensorboard/run.h"

namespace accrete::tensorboard {

// Any text as letters, digits, '_' and '-', which mean nothing in a path or in a span of code.
// Different texts stay different, and the names that a spec allows stay as they are unless long.
std::string PlainName(const std::string& text);

// One job's runs. TensorBoard would draw two jobs' runs of one name as one curve, so a folder
// belongs to the first job that uses it. One thread uses it at a time.
class LogFolder {
 public:
  // Finds out, without making anything, whether Open will be allowed. `job` is empty for one that
  // is yet to be submitted. InvalidArgument: the folder has other events, or cannot be made.
  static absl::Status Check(const std::string& path, const std::string& job);
  // Makes the folder if need be, and keeps other processes out. FailedPrecondition: one has it.
  static absl::StatusOr<LogFolder> Open(const std::string& path, const std::string& job);

  // The run in these nested folders, valid as long as this is. Without any, it is the root run.
  absl::StatusOr<Run*> RunAt(const std::vector<std::string>& folders);
  // Of the runs that were asked for since the last call.
  absl::Status Flush();

 private:
  LogFolder(std::filesystem::path path, const std::string& job, Descriptor lock);

  std::filesystem::path path_;
  std::string file_name_;
  Descriptor lock_;
  std::map<std::filesystem::path, Run> runs_;
  std::set<Run*> touched_;
};

}  // namespace accrete::tensorboard

#endif  // ACCRETE_CLIENT_TENSORBOARD_LOG_FOLDER_H_
