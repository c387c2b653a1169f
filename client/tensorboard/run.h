#ifndef ACCRETE_CLIENT_TENSORBOARD_RUN_H_
#define ACCRETE_CLIENT_TENSORBOARD_RUN_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace accrete::tensorboard {

class Value;

// Where a value goes on TensorBoard's axes.
struct Moment {
  int64_t step = 0;
  double unix_seconds = 0;
};

// One of TensorBoard's runs, as one file of events. A tag's steps only rise: a value that would
// repeat or go back is left out, so the same news can be added any number of times.
//
// It holds no descriptor, as a job has thousands of runs.
class Run {
 public:
  // Goes on from what the file has, if it is there, and cuts off an end that a crash has torn.
  static absl::StatusOr<Run> Open(std::filesystem::path file, double unix_seconds);

  void AddScalar(const std::string& tag, double number, Moment moment);
  // There is at least one number, and all are finite.
  void AddHistogram(const std::string& tag, std::span<const double> numbers, Moment moment);
  void AddText(const std::string& tag, const std::string& markdown, Moment moment);

  // Appends what was added to the file, whose folders it makes.
  absl::Status Flush();

 private:
  explicit Run(std::filesystem::path file) : file_(std::move(file)) {}

  absl::Status ReadBack();
  // False if the tag has got this far already.
  bool Advance(const std::string& tag, int64_t step);
  void Add(const std::string& tag, Value value, Moment moment);

  std::filesystem::path file_;
  std::map<std::string, int64_t> last_steps_;  // By tag.
  std::string unwritten_;
  bool is_new_ = true;
};

}  // namespace accrete::tensorboard

#endif  // ACCRETE_CLIENT_TENSORBOARD_RUN_H_
