#include "client/cli/recorder.h"

#include <filesystem>
#include <system_error>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/terminal.h"
#include "client/tensorboard/summaries.h"
#include "client/trace/chrome_trace.h"

namespace accrete::cli {
namespace {

namespace fs = std::filesystem;

// Whether `path` is `place` or lies inside it. Neither need exist.
bool IsWithin(const std::string& path, const std::string& place) {
  if (path.empty() || place.empty()) return false;
  const auto resolve = [](const std::string& name) {
    std::error_code unreadable;
    return (fs::weakly_canonical(fs::absolute(name, unreadable), unreadable) / "").string();
  };
  return resolve(path).starts_with(resolve(place));
}

absl::Status CheckTrace(const RecordFlags& flags, const std::vector<std::string>& inputs,
                        const std::vector<std::string>& outputs) {
  if (flags.trace.ends_with(".accrete"))
    return BadInput("--trace would take the place of a model; name a file like trace.json");
  std::error_code unreadable;
  const fs::path folder = fs::absolute(flags.trace, unreadable).parent_path();
  // The folder may be one that --tensorboard is about to make.
  if (fs::exists(folder, unreadable) || !IsWithin(flags.tensorboard, folder))
    RETURN_IF_ERROR(CheckOutput(flags.trace, inputs, "--trace"));
  for (const std::string& output : outputs) {
    if (IsWithin(flags.trace, output) || IsWithin(output, flags.trace))
      return BadInput("--trace is in the way of ", output, "; choose another name");
  }
  return absl::OkStatus();
}

absl::Status CheckFolder(const RecordFlags& flags, const std::string& job,
                         std::vector<std::string> outputs) {
  outputs.push_back(flags.trace);
  for (const std::string& output : outputs) {
    if (IsWithin(flags.tensorboard, output))
      return BadInput("--tensorboard is in the way of ", output, "; choose another name");
  }
  return At("--tensorboard", tensorboard::LogFolder::Check(flags.tensorboard, job));
}

}  // namespace

absl::Status Recorder::Check(const RecordFlags& flags, const std::string& job,
                             const std::vector<std::string>& inputs,
                             const std::vector<std::string>& outputs) {
  if (!flags.trace.empty()) RETURN_IF_ERROR(CheckTrace(flags, inputs, outputs));
  return flags.tensorboard.empty() ? absl::OkStatus() : CheckFolder(flags, job, outputs);
}

absl::StatusOr<Recorder> Recorder::Open(const RecordFlags& flags, const std::string& job) {
  if (flags.tensorboard.empty()) return Recorder(flags, std::nullopt);
  ASSIGN_OR_RETURN(tensorboard::LogFolder folder,
                   At("--tensorboard", tensorboard::LogFolder::Open(flags.tensorboard, job)));
  Note(absl::StrCat("To see the curves, run:\n  tensorboard --logdir ",
                    ShellWord(flags.tensorboard)));
  return Recorder(flags, std::move(folder));
}

void Recorder::Take(const v1::JobUpdate& update) {
  if (!wants_activity()) return;
  for (const v1::Activity& activity : update.activity().activities()) {
    seen_training_.insert(activity.subnetwork());
    if (!flags_.trace.empty()) timeline_.Add(activity);
  }
  for (const v1::SubnetworkReport& report : update.report().subnetworks()) {
    if (report.folds() > 0 && !seen_training_.contains(report.name())) ++unseen_;
  }
  if (!folder_ || !folder_status_.ok()) return;
  folder_status_ = At("--tensorboard", WriteEvents(update));
  if (!folder_status_.ok())
    Note(absl::StrCat("The search goes on without ", folder_status_.message(), "."));
}

absl::Status Recorder::WriteEvents(const v1::JobUpdate& update) {
  if (!folder_) return absl::OkStatus();
  for (const v1::Activity& activity : update.activity().activities())
    RETURN_IF_ERROR(tensorboard::AddCurves(activity, *folder_));
  if (update.has_report()) RETURN_IF_ERROR(tensorboard::AddIteration(update.report(), *folder_));
  return folder_->Flush();
}

absl::Status Recorder::Finish() const {
  if (unseen_ > 0) {
    Note(absl::StrCat("No curves or spans came for ", Count(unseen_, "subnetwork"),
                      ". Only recent ones are kept, and none over a restart."));
  }
  if (flags_.trace.empty()) return folder_status_;
  RETURN_IF_ERROR(WriteFile(flags_.trace, trace::ToChromeTrace(timeline_.Lanes())));
  Note(absl::StrCat("Saved ", flags_.trace, ", which Perfetto and chrome://tracing open."));
  return folder_status_;
}

}  // namespace accrete::cli
