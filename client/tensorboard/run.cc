#include "client/tensorboard/run.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/files.h"
#include "base/status.h"
#include "client/tensorboard/records.h"
#include "tensorboard/event.pb.h"

namespace accrete::tensorboard {
namespace {

namespace fs = std::filesystem;

// With an older one, TensorBoard takes a step that goes back under any tag for a restart.
constexpr const char* kFileVersion = "brain.Event:2";
constexpr int kBuckets = 30;

absl::Status CannotWrite(const fs::path& file, const std::error_code& error) {
  return {absl::ErrnoToStatusCode(error.value()),
          absl::StrCat("cannot write ", file.string(), ": ", error.message())};
}

Histogram CountInBuckets(std::span<const double> numbers) {
  const auto [least, most] = std::ranges::minmax(numbers);
  const int buckets = least < most ? kBuckets : 1;
  Histogram histogram;
  histogram.set_min(least);
  histogram.set_max(most);
  histogram.set_count(static_cast<double>(numbers.size()));
  for (int bucket = 1; bucket < buckets; ++bucket)
    histogram.add_limits(least + (most - least) * bucket / buckets);
  histogram.add_limits(most);
  histogram.mutable_counts()->Resize(buckets, 0);
  for (const double number : numbers) {
    histogram.set_sum(histogram.sum() + number);
    histogram.set_sum_of_squares(histogram.sum_of_squares() + number * number);
    const auto& limits = histogram.limits();
    const auto bucket = std::lower_bound(limits.begin(), limits.end() - 1, number) - limits.begin();
    ++(*histogram.mutable_counts())[static_cast<int>(bucket)];
  }
  return histogram;
}

}  // namespace

absl::StatusOr<Run> Run::Open(fs::path file, double unix_seconds) {
  Run run(std::move(file));
  RETURN_IF_ERROR(run.ReadBack());
  if (!run.is_new_) return run;
  Event opening;
  opening.set_wall_time(unix_seconds);
  opening.set_file_version(kFileVersion);
  AppendRecord(opening.SerializeAsString(), run.unwritten_);
  return run;
}

absl::Status Run::ReadBack() {
  const absl::StatusOr<Blob> bytes = ReadFile(file_);
  if (absl::IsNotFound(bytes.status())) return absl::OkStatus();
  RETURN_IF_ERROR(bytes.status());
  absl::string_view rest = bytes->bytes();
  while (const std::optional<absl::string_view> record = TakeRecord(rest)) {
    is_new_ = false;
    Event event;
    event.ParseFromArray(record->data(), static_cast<int>(record->size()));
    for (const Value& value : event.summary().values()) Advance(value.tag(), event.step());
  }
  std::error_code error;
  if (!rest.empty()) fs::resize_file(file_, bytes->size() - rest.size(), error);
  return error ? CannotWrite(file_, error) : absl::OkStatus();
}

void Run::AddScalar(const std::string& tag, double number, Moment moment) {
  Value value;
  value.set_scalar(static_cast<float>(number));
  Add(tag, std::move(value), moment);
}

void Run::AddHistogram(const std::string& tag, std::span<const double> numbers, Moment moment) {
  Value value;
  *value.mutable_histogram() = CountInBuckets(numbers);
  Add(tag, std::move(value), moment);
}

void Run::AddText(const std::string& tag, const std::string& markdown, Moment moment) {
  Value value;
  value.mutable_metadata()->mutable_plugin()->set_name("text");
  value.mutable_tensor()->set_type(Tensor::STRING);
  value.mutable_tensor()->add_strings(markdown);
  Add(tag, std::move(value), moment);
}

bool Run::Advance(const std::string& tag, int64_t step) {
  const auto [last, is_first] = last_steps_.try_emplace(tag, step);
  if (!is_first && step <= last->second) return false;
  last->second = step;
  return true;
}

void Run::Add(const std::string& tag, Value value, Moment moment) {
  if (!Advance(tag, moment.step)) return;
  value.set_tag(tag);
  Event event;
  event.set_wall_time(moment.unix_seconds);
  event.set_step(moment.step);
  *event.mutable_summary()->add_values() = std::move(value);
  AppendRecord(event.SerializeAsString(), unwritten_);
}

absl::Status Run::Flush() {
  if (unwritten_.empty()) return absl::OkStatus();
  std::error_code error;
  if (std::exchange(is_new_, false)) fs::create_directories(file_.parent_path(), error);
  if (error) return CannotWrite(file_, error);
  const Descriptor file(open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file.is_open() || !file.Write(unwritten_))
    return CannotWrite(file_, {errno, std::generic_category()});
  unwritten_.clear();
  unwritten_.shrink_to_fit();
  return absl::OkStatus();
}

}  // namespace accrete::tensorboard
