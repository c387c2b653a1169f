#ifndef ACCRETE_TESTS_END_TO_END_PROGRAM_H_
#define ACCRETE_TESTS_END_TO_END_PROGRAM_H_

#include <sys/types.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/checks.h"

namespace accrete {

struct Outcome {
  int status = 0;  // 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

// Files to use as the program's streams.
struct Redirections {
  std::string input = "/dev/null";
  std::string errors;  // By default they are captured.
};

// The real accrete program, running in `folder`. It is killed if it outlives the object.
class Program {
 public:
  Program(const Scratch& folder, std::vector<std::string> arguments,
          const Redirections& redirections = {});
  ~Program();

  void Signal(int number) const;
  // Its standard error so far.
  std::string Errors() const { return streams_.Read("err"); }
  void AwaitOutput(const std::string& words, int times = 1) const;
  Outcome Wait();

 private:
  Scratch streams_;
  pid_t pid_ = 0;
};

int CountOf(const std::string& words, const std::string& text);

// The arguments are split at spaces, here and below.
std::unique_ptr<Program> Start(const Scratch& folder, const std::string& arguments);
// Runs the program to its end.
Outcome Accrete(const Scratch& folder, const std::string& arguments);
// The same, but the test ends unless it succeeds.
Outcome Succeed(const Scratch& folder, const std::string& arguments);
// Expects it to blame its input, in those words, and to print no result.
void ExpectRefusal(const Scratch& folder, const std::string& arguments, const std::string& words);

std::vector<nlohmann::json> ReadJsonLines(const Scratch& folder, const std::string& name);
// The rows that a command with an --out writes.
std::vector<nlohmann::json> RowsFrom(const Scratch& folder, const std::string& arguments);

}  // namespace accrete

#endif  // ACCRETE_TESTS_END_TO_END_PROGRAM_H_
