#include "tests/end_to_end/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "absl/strings/str_split.h"

namespace accrete {

Program::Program(const Scratch& folder, std::vector<std::string> arguments,
                 const Redirections& redirections) {
  streams_.Write("err", "");
  const std::string errors = redirections.errors.empty() ? streams_ / "err" : redirections.errors;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_NOCTTY, 0);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, redirections.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, (folder / "").c_str());
  arguments.insert(arguments.begin(), ACCRETE_PROGRAM);
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
  const int error = posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " ACCRETE_PROGRAM);
}

Program::~Program() {
  if (pid_ == 0) return;
  Signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Program::Signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

void Program::AwaitOutput(const std::string& words, int times) const {
  // The bound only keeps a broken program from hanging the suite.
  for (int looks = 0; CountOf(words, Errors()) < times; ++looks) {
    if (looks == 20'000)
      throw std::runtime_error("never saw '" + words + "' in: " + streams_.Read("err"));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Outcome Program::Wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams_.Read("out"),
          streams_.Read("err")};
}

int CountOf(const std::string& words, const std::string& text) {
  return static_cast<int>(std::vector<absl::string_view>(absl::StrSplit(text, words)).size()) - 1;
}

std::unique_ptr<Program> Start(const Scratch& folder, const std::string& arguments) {
  const std::vector<std::string> words = absl::StrSplit(arguments, ' ', absl::SkipEmpty());
  return std::make_unique<Program>(folder, words);
}

Outcome Accrete(const Scratch& folder, const std::string& arguments) {
  return Start(folder, arguments)->Wait();
}

Outcome Succeed(const Scratch& folder, const std::string& arguments) {
  Outcome outcome = Accrete(folder, arguments);
  if (outcome.status != 0)
    throw std::runtime_error("`accrete " + arguments + "` failed: " + outcome.err);
  return outcome;
}

void ExpectRefusal(const Scratch& folder, const std::string& arguments, const std::string& words) {
  const Outcome outcome = Accrete(folder, arguments);
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_THAT(outcome.err, testing::HasSubstr(words));
  EXPECT_EQ(outcome.out, "") << arguments;
}

std::vector<nlohmann::json> ReadJsonLines(const Scratch& folder, const std::string& name) {
  std::vector<nlohmann::json> rows;
  for (const absl::string_view line : absl::StrSplit(folder.Read(name), '\n', absl::SkipEmpty()))
    rows.push_back(nlohmann::json::parse(line));
  return rows;
}

std::vector<nlohmann::json> RowsFrom(const Scratch& folder, const std::string& arguments) {
  Succeed(folder, arguments + " --out rows.jsonl");
  return ReadJsonLines(folder, "rows.jsonl");
}

}  // namespace accrete
