#ifndef ACCRETE_CLIENT_CLI_RECORDER_H_
#define ACCRETE_CLIENT_CLI_RECORDER_H_

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "accrete/v1/services.pb.h"
#include "client/cli/commands.h"
#include "client/tensorboard/log_folder.h"
#include "client/trace/timeline.h"

namespace accrete::cli {

inline bool WantsActivity(const RecordFlags& flags) {
  return !flags.tensorboard.empty() || !flags.trace.empty();
}

// Writes what --tensorboard and --trace ask for, from the updates of one job.
class Recorder {
 public:
  // Refuses what could not be written, or would replace an input or another of the command's
  // outputs. It makes nothing. `job` is empty if that is yet to be submitted.
  static absl::Status Check(const RecordFlags& flags, const std::string& job,
                            const std::vector<std::string>& inputs,
                            const std::vector<std::string>& outputs = {});
  static absl::StatusOr<Recorder> Open(const RecordFlags& flags, const std::string& job);

  bool wants_activity() const { return WantsActivity(flags_); }
  // A search is worth more than its curves, so a failure here waits for Finish.
  void Take(const v1::JobUpdate& update);
  // Writes the trace, and tells the user where things are and what they lack.
  absl::Status Finish() const;

 private:
  Recorder(RecordFlags flags, std::optional<tensorboard::LogFolder> folder)
      : flags_(std::move(flags)), folder_(std::move(folder)) {}

  absl::Status WriteEvents(const v1::JobUpdate& update);

  RecordFlags flags_;
  std::optional<tensorboard::LogFolder> folder_;
  absl::Status folder_status_;
  trace::Timeline timeline_;
  std::set<std::string> seen_training_;  // Subnetworks.
  size_t unseen_ = 0;                    // Those that were trained and are not among them.
};

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_RECORDER_H_
