#include "server/inference/engine.h"

#include <future>
#include <new>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "server/inference/token_file.h"

namespace accrete {
namespace {

constexpr double kPollSeconds = 0.1;

}  // namespace

// oneTBB's limit counts the main thread, which does not take part.
Engine::Engine(ServeOptions options, int threads)
    : options_(std::move(options)),
      thread_limit_(tbb::global_control::max_allowed_parallelism, threads + 1),
      arena_(threads, /*reserved_for_masters=*/0) {}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(const ServeOptions& options, int threads) {
  std::unique_ptr<Engine> engine(new Engine(options, threads));
  for (const std::string& path : options.models) {
    ASSIGN_OR_RETURN(std::unique_ptr<WatchedModel> watched, WatchedModel::Open(path));
    const std::string name = watched->current()->name();
    if (!engine->by_name_.emplace(name, watched.get()).second)
      return BadInput("two models would have the name ", Quote(name), "; rename one's file");
    engine->metrics_.AddModel(name);
    engine->models_.push_back(std::move(watched));
  }
  if (!options.insecure) {
    ASSIGN_OR_RETURN(engine->token_, LoadToken(options.token_file));
  }
  engine->watcher_ = std::jthread([&self = *engine](const std::stop_token& stop) {
    while (Sleep(kPollSeconds, stop)) {
      for (const std::unique_ptr<WatchedModel>& watched : self.models_) self.Poll(*watched);
    }
  });
  return engine;
}

void Engine::Poll(WatchedModel& watched) {
  const absl::StatusOr<bool> is_new = watched.Poll();
  if (is_new.ok() && !*is_new) return;
  const std::shared_ptr<const ServedModel> model = watched.current();
  metrics_.NoteReload(model->name(), is_new.ok());
  if (is_new.ok())
    return Log("model_loaded", {{"model", model->name()}, {"version", model->version()}});
  Log("model_refused", {{"model", model->name()},
                        {"reason", std::string(is_new.status().message())},
                        {"serving", model->version()}});
}

std::vector<std::shared_ptr<const ServedModel>> Engine::models() const {
  std::vector<std::shared_ptr<const ServedModel>> models;
  models.reserve(models_.size());
  for (const std::unique_ptr<WatchedModel>& watched : models_) models.push_back(watched->current());
  return models;
}

absl::Status Engine::Admit(absl::string_view token) {
  if (!token_ || IsSameToken(token, *token_)) return absl::OkStatus();
  metrics_.NoteRefusedToken();
  return absl::UnauthenticatedError(
      "the token is missing or wrong; send the one in the server's token file as "
      "`authorization: Bearer TOKEN`");
}

absl::StatusOr<std::shared_ptr<const ServedModel>> Engine::Find(const std::string& name,
                                                                const std::string& version) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    const auto quote = [](std::string* out, const auto& entry) { *out += Quote(entry.first); };
    return absl::NotFoundError(absl::StrCat("there is no model ", Quote(name), "; this server has ",
                                            absl::StrJoin(by_name_, ", ", quote)));
  }
  std::shared_ptr<const ServedModel> model = found->second->current();
  if (version.empty() || version == model->version()) return model;
  return absl::NotFoundError(absl::StrCat("the model ", Quote(name), " is at version ",
                                          model->version(), ", not ", Quote(version),
                                          "; leave the version out to get the current one"));
}

absl::Status Engine::Run(const std::function<absl::Status()>& work) try {
  // The task is shared, as this call may return before the thread has let go of it.
  const auto task = std::make_shared<std::packaged_task<absl::Status()>>(std::cref(work));
  std::future<absl::Status> outcome = task->get_future();
  arena_.enqueue([task] { (*task)(); });
  return outcome.get();
} catch (const std::bad_alloc&) {
  return absl::UnavailableError("the server is out of memory; send fewer rows at a time");
}

absl::StatusOr<std::vector<OutputTensor>> Engine::Infer(const ServedModel& model,
                                                        std::vector<InputTensor> inputs,
                                                        const std::vector<std::string>& outputs) {
  ASSIGN_OR_RETURN(const TextTable text,
                   JoinInputs(std::move(inputs), model.tensor_columns(), options_.max_rows));
  ASSIGN_OR_RETURN(std::vector<OutputTensor> answers, model.Infer(text, outputs));
  metrics_.NoteRows(model.name(), text.rows());
  return answers;
}

}  // namespace accrete
