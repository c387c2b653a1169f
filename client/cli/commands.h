#ifndef ACCRETE_CLIENT_CLI_COMMANDS_H_
#define ACCRETE_CLIENT_CLI_COMMANDS_H_

// The subcommands, apart from how their flags are spelled.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/address.h"
#include "server/coordinator/options.h"
#include "server/identity.h"
#include "server/inference/options.h"

namespace accrete::cli {

// What `fit` and `submit` share. Flags that are given override the spec.
struct SearchFlags {
  std::vector<std::string> tables;
  std::optional<std::string> validation;
  std::optional<std::string> spec;
  std::optional<std::string> label;
  std::optional<std::string> like;
  std::optional<std::string> featurizer;
  std::optional<std::string> featurizer_copy;  // Python's, to read in place of that file.
  std::optional<std::string> featurizer_layer;
  bool fine_tune = false;
  std::optional<std::string> task;
  std::optional<std::string> metric;
  std::optional<std::string> positive;
  std::optional<double> threshold;
  std::vector<std::string> families;
  std::vector<std::string> monotone;
  std::optional<std::string> weight;
  std::optional<std::string> group;
  std::optional<std::string> order_by;
  std::optional<std::string> order_gap;
  std::vector<std::string> ignore;
  std::optional<std::string> time;
  std::optional<std::string> max_size;
  std::optional<std::string> max_latency;
  std::optional<int> iterations;
  std::optional<uint64_t> seed;
};

struct EvaluateFlags {
  std::optional<std::string> metric;
  std::optional<std::string> against;
  std::optional<std::string> group;
  std::optional<std::string> by;
  bool fail_if_worse = false;
};

struct ExplainFlags {
  std::optional<std::string> head;
  std::optional<std::string> class_name;
  bool importance = false;
};

struct EmbedFlags {
  std::optional<std::string> layer;
  std::optional<std::string> member;
};

// What `fit` and `wait` write while they follow a job.
struct RecordFlags {
  std::string tensorboard;
  std::string trace;
};

// Each command reads only the flags that it declares.
struct Flags {
  SearchFlags search;
  std::string model;
  std::vector<std::string> rows;
  std::string out;
  std::string held_out;
  std::vector<std::string> keep;
  std::optional<double> threshold;
  EvaluateFlags evaluate;
  ExplainFlags explain;
  EmbedFlags embed;
  RecordFlags record;
  bool json = false;
  std::optional<int> threads;
  uint64_t memory_bytes = 0;

  std::string connect;
  std::string job;
  std::string request_id;
  std::optional<int> max_steps;
  bool all = false;
  bool watch = false;
  std::string user;
  std::string role = "user";

  std::string state;
  std::string listen = kDefaultAddress;
  std::string ps_listen = kDefaultServerAddress;
  std::string advertise;
  std::string metrics;
  std::string live;
  CertificateFiles certificate;
  CoordinatorOptions coordinator;
  ServeOptions serve;
};

absl::Status Fit(const Flags& flags);

absl::Status Predict(const Flags& flags);
absl::Status Embed(const Flags& flags);
absl::Status Evaluate(const Flags& flags);
absl::Status Inspect(const Flags& flags);
absl::Status Explain(const Flags& flags);
absl::Status Report(const Flags& flags);
absl::Status Export(const Flags& flags);

absl::Status Serve(const Flags& flags);
absl::Status Coordinator(const Flags& flags);
absl::Status Worker(const Flags& flags);
absl::Status Ps(const Flags& flags);
absl::Status Slot(const Flags& flags);
absl::Status Init(const Flags& flags);
absl::Status Backup(const Flags& flags);

absl::Status Submit(const Flags& flags);
absl::Status Status(const Flags& flags);
absl::Status Wait(const Flags& flags);
absl::Status Cancel(const Flags& flags);
absl::Status Resume(const Flags& flags);
absl::Status Delete(const Flags& flags);
absl::Status Download(const Flags& flags);

absl::Status CreateToken(const Flags& flags);
absl::Status ListTokens(const Flags& flags);
absl::Status RevokeTokens(const Flags& flags);

// Parses the command line, runs its command and returns the exit status.
int Run(int argc, const char* const* argv);

}  // namespace accrete::cli

#endif  // ACCRETE_CLIENT_CLI_COMMANDS_H_
