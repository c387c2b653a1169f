#ifndef ACCRETE_TESTS_SUPPORT_CHECKS_H_
#define ACCRETE_TESTS_SUPPORT_CHECKS_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "base/archive.h"
#include "base/files.h"
#include "base/status.h"

namespace accrete {

// These end the test, with the message, if there was an error.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline absl::StatusOr<Blob> ReadSource(const Source& source) {
  std::string bytes;
  RETURN_IF_ERROR(source.write([&](absl::string_view piece) {
    absl::StrAppend(&bytes, piece);
    return absl::OkStatus();
  }));
  if (bytes.size() != source.size) return absl::InternalError("the source misstated its size");
  return Blob::Own(std::move(bytes));
}

// For EXPECT_TRUE: the call blamed its input, in these words.
template <typename Result>
testing::AssertionResult Refused(const Result& result, const std::string& words) {
  const absl::Status status = StatusOf(result);
  if (absl::IsInvalidArgument(status) && absl::StrContains(status.message(), words))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got " << status << ", not a refusal with: " << words;
}

// A folder that is deleted with the object.
class Scratch {
 public:
  Scratch() : path_(testing::TempDir() + "accrete-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  void Write(const std::string& name, const std::string& text) const {
    Must(WriteFile(*this / name, text));
  }
  std::string Read(const std::string& name) const {
    return std::string(Must(ReadFile(*this / name)).bytes());
  }
  bool Has(const std::string& name) const { return std::filesystem::exists(*this / name); }

  std::vector<std::string> List(const std::string& folder = "") const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(*this / folder))
      names.push_back(entry.path().filename());
    return names;
  }

 private:
  std::string path_;
};

}  // namespace accrete

#endif  // ACCRETE_TESTS_SUPPORT_CHECKS_H_
