#include "client/cli/usage.h"

#include "client/cli/python_commands.h"

namespace accrete::cli {
namespace {

CLI::App& AddModelCommand(Usage& usage, const std::string& name, const std::string& description,
                          Command command) {
  CLI::App& added = usage.Add(usage.app, name, description, command);
  added.add_option("MODEL", usage.flags.model, "A model file")->required();
  return added;
}

void AddThreshold(CLI::App& command, std::optional<double>& threshold,
                  const std::string& otherwise) {
  command
      .add_option("--threshold", threshold,
                  "Predict the event from this probability on; by default " + otherwise)
      ->type_name("P")
      ->check(CLI::Range(0.0, 1.0).description(""));
}

void AddGoalFlags(CLI::App& command, SearchFlags& flags) {
  command
      .add_option(
          "--metric", flags.metric,
          "What to fit for: log_loss, auc, average_precision, f1, accuracy, balanced_accuracy, "
          "recall_at_precision:0.8, lift:0.1, cost:fp=1,fn=20, rmse, mae or rmsle")
      ->type_name("NAME");
  command
      .add_option("--positive", flags.positive,
                  "Of two classes, the event; by default the one that sorts second")
      ->type_name("CLASS");
  AddThreshold(command, flags.threshold, "it is tuned for the metric");
  command
      .add_option("--families", flags.families,
                  "The kinds of member to allow, of linear,nets,boosted_trees,extra_trees")
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--monotone", flags.monotone,
                  "The prediction never falls (COL:+) or never rises (COL:-) with this column; may "
                  "be repeated")
      ->type_name("COL:SIGN")
      ->allow_extra_args(false);
  command
      .add_option(
          "--like", flags.like,
          "Train this model's members again, with its options; with --time, search on from there")
      ->type_name("MODEL");
}

void AddTransferFlags(CLI::App& command, SearchFlags& flags) {
  command
      .add_option("--featurizer", flags.featurizer,
                  "Start new nets from the lower layers of this model's weightiest one")
      ->type_name("MODEL")
      ->check(NotEmpty);
  command
      .add_option("--featurizer-layer", flags.featurizer_layer,
                  "The last of those layers; by default the one that `inspect` marks")
      ->type_name("NAME")
      ->check(NotEmpty);
  command.add_flag("--fine-tune", flags.fine_tune, "Train them too; by default they are frozen");
}

// The commands that print take an empty name for standard output.
std::string OutputName(const std::string& given) {
  if (given.empty()) throw CLI::ValidationError(NotEmpty(given));
  return given == "-" ? "" : given;
}

void AddKeep(CLI::App& command, std::vector<std::string>& keep) {
  command.add_option("--keep", keep, "A column to copy to the output; may be repeated")
      ->type_name("COL")
      ->allow_extra_args(false);
}

void AddEmbedCommand(Usage& usage) {
  Flags& flags = usage.flags;
  CLI::App& embed =
      AddModelCommand(usage, "embed", "Write what a layer of a net gives for each row", Embed);
  embed.add_option("ROWS", flags.rows, "Tables with the columns that the layer reads")->required();
  embed
      .add_option("--layer", flags.embed.layer,
                  "As `inspect` lists them; by default the one that it marks")
      ->type_name("NAME");
  embed
      .add_option("--member", flags.embed.member,
                  "The net; by default the weightiest that has the layer")
      ->type_name("NAME");
  embed
      .add_option("--out", flags.out,
                  "CSV, unless it ends in .jsonl or .npy; by default standard output")
      ->type_name("FILE")
      ->transform(OutputName);
  AddKeep(embed, flags.keep);
}

void AddEvaluateFlags(CLI::App& command, EvaluateFlags& flags) {
  command
      .add_option("--metric", flags.metric,
                  "To list first and to compare by; by default the model's own")
      ->type_name("NAME");
  CLI::Option* against =
      command.add_option("--against", flags.against, "Compare with this model on the same rows")
          ->type_name("OTHER");
  command
      .add_flag("--fail-if-worse", flags.fail_if_worse,
                "Exit 1 if the 95% interval shows MODEL to be worse than OTHER")
      ->needs(against);
  command.add_option("--by", flags.by, "Also score the rows of each of this column's values")
      ->type_name("COL");
  command
      .add_option(
          "--group", flags.group,
          "Count rows that share this column's value as one draw; by default as in training")
      ->type_name("COL");
}

void AddExplainingCommands(Usage& usage) {
  Flags& flags = usage.flags;
  CLI::App& explain = AddModelCommand(
      usage, "explain", "Show which columns matter, to a model or to each of some rows", Explain);
  CLI::Option* rows = explain.add_option(
      "ROWS", flags.rows, "Tables with the model's columns, whose answers are split among those");
  explain
      .add_option("--out", flags.out,
                  "CSV, or JSON Lines if it ends in .jsonl; by default standard output")
      ->type_name("FILE")
      ->transform(OutputName);
  CLI::Option* importance =
      explain
          .add_flag("--importance", flags.explain.importance,
                    "Measure importance on ROWS, which have the label, instead")
          ->needs(rows);
  explain.add_option("--class", flags.explain.class_name, "By default each row's predicted one")
      ->type_name("CLASS")
      ->needs(rows)
      ->excludes(importance);
  explain.add_option("--head", flags.explain.head, "Of several heads, by default the first")
      ->type_name("NAME")
      ->needs(rows)
      ->excludes(importance);

  CLI::App& report =
      AddModelCommand(usage, "report", "Write a page on a model, for a reviewer", Report);
  report.add_option("ROWS", flags.rows,
                    "Labelled tables to score and plot, in place of the held-out rows");
  report.add_option("--out", flags.out, "The HTML file to write")
      ->type_name("FILE")
      ->required()
      ->check(NotEmpty);
}

void AddPythonCommands(Usage& usage) {
  Flags& flags = usage.flags;
  const auto add = [&](const std::string& name, Command command) -> CLI::App& {
    return *usage.Add(usage.app, "python-" + name, "For the Python package", command).group("");
  };
  CLI::App& fit = add("fit", FitForPython);
  AddSearchFlags(fit, flags.search);
  fit.add_option("--out", flags.out);
  fit.add_option("--threads", flags.threads)->check(CLI::Range(1, kMostThreads));
  CLI::App& submit = add("submit", SubmitForPython);
  AddSearchFlags(submit, flags.search);
  submit.add_option("--connect", flags.connect);
  for (CLI::App* command : {&fit, &submit})
    command->add_option("--featurizer-copy", flags.search.featurizer_copy);
  for (CLI::App* command : {&add("watch", WatchForPython), &add("reports", ReportForPython)}) {
    command->add_option("JOB", flags.job);
    command->add_option("--connect", flags.connect);
  }
  CLI::App& predict = add("predict", PredictForPython);
  predict.add_option("MODEL", flags.model);
  predict.add_option("ROWS", flags.rows);
}

}  // namespace

CLI::App& Usage::Add(CLI::App& group, const std::string& name, const std::string& description,
                     Command command) {
  CLI::App* added = group.add_subcommand(name, description)->footer("");
  commands[added] = command;
  return *added;
}

std::string NotEmpty(const std::string& value) { return value.empty() ? "the name is empty" : ""; }

void AddSearchFlags(CLI::App& command, SearchFlags& flags) {
  command
      .add_option("TRAIN", flags.tables,
                  "Files of CSV, JSON Lines, TFRecord, NumPy or IDX, a folder of images, or - for "
                  "standard input")
      ->required();
  command.add_option("--label", flags.label, "The column to predict")->type_name("COL");
  command.add_option("--time", flags.time,
                     "A time limit, like 90s or 10m; 60s if there is no other limit");
  command.add_option("--iterations", flags.iterations, "A limit on iterations")->type_name("N");
  command.add_option("--max-size", flags.max_size, "A bound on the model file, like 500kB or 20MB")
      ->type_name("SIZE");
  command
      .add_option("--max-latency", flags.max_latency,
                  "A bound on the time to predict one row, like 200us or 1ms")
      ->type_name("TIME");
  command.add_option("--task", flags.task, "By default inferred from the label")
      ->check(CLI::IsMember({"binary", "multiclass", "regression", "multilabel", "quantile",
                             "poisson", "reconstruction", "next_step"}));
  AddGoalFlags(command, flags);
  AddTransferFlags(command, flags);
  command.add_option("--weight", flags.weight, "A column of example weights")->type_name("COL");
  command
      .add_option("--group", flags.group, "Keep rows that share this column's value in one fold")
      ->type_name("COL");
  command.add_option("--order-by", flags.order_by, "Validate on the latest rows by this column")
      ->type_name("COL");
  command.add_option("--order-gap", flags.order_gap,
                     "Train on nothing this close before them, like 7d");
  command
      .add_option("--validation", flags.validation, "Validate on this file, and never train on it")
      ->type_name("FILE");
  command.add_option("--ignore", flags.ignore, "A column to leave out; may be repeated")
      ->type_name("COL")
      ->allow_extra_args(false);
  command.add_option("--seed", flags.seed, "Seeds the folds and all training; 0 by default")
      ->type_name("N")
      ->check(CLI::NonNegativeNumber.description(""));
  command.add_option("--spec", flags.spec, "A job spec in YAML or JSON; flags override it")
      ->type_name("FILE");
}

void AddRecordFlags(CLI::App& command, RecordFlags& flags) {
  command
      .add_option("--tensorboard", flags.tensorboard,
                  "Write curves and weights for TensorBoard as the job runs")
      ->type_name("DIR")
      ->check(NotEmpty);
  command.add_option("--trace", flags.trace, "Write what each slot did, as JSON for Perfetto")
      ->type_name("FILE")
      ->check(NotEmpty);
}

void AddLocalCommands(Usage& usage) {
  Flags& flags = usage.flags;
  CLI::App& fit = usage.Add(usage.app, "fit", "Grow a model on this machine", Fit);
  AddSearchFlags(fit, flags.search);
  fit.add_option("--out", flags.out,
                 "By default the first free name of model.accrete, model-2.accrete, ...")
      ->type_name("MODEL")
      ->check(NotEmpty);
  fit.add_option("--held-out", flags.held_out,
                 "Write each training row's out-of-fold prediction and its fold here")
      ->type_name("FILE")
      ->check(NotEmpty);
  fit.add_option("--threads", flags.threads, "By default one for each core")
      ->check(CLI::Range(1, kMostThreads));
  fit.add_option("--state", flags.state,
                 "Keep the search here, so that the same command picks it up")
      ->type_name("DIR")
      ->check(NotEmpty);
  AddRecordFlags(fit, flags.record);

  CLI::App& predict = AddModelCommand(usage, "predict", "Predict each row of a table", Predict);
  predict.add_option("ROWS", flags.rows, "Tables with the model's columns")->required();
  predict
      .add_option("--out", flags.out,
                  "CSV, or JSON Lines if it ends in .jsonl; by default standard output")
      ->type_name("FILE")
      ->transform(OutputName);
  AddKeep(predict, flags.keep);
  AddThreshold(predict, flags.threshold, "the model's own");

  CLI::App& evaluate =
      AddModelCommand(usage, "evaluate", "Score a model on labelled rows", Evaluate);
  evaluate.add_option("ROWS", flags.rows, "Tables with the model's columns and its label")
      ->required();
  AddEvaluateFlags(evaluate, flags.evaluate);
  AddThreshold(evaluate, flags.threshold, "the model's own");
  evaluate.add_flag("--json", flags.json, "Print JSON");

  AddModelCommand(usage, "inspect", "Show a model's columns, ensemble and reports", Inspect)
      .add_flag("--json", flags.json, "Print JSON, with every hyperparameter");

  AddExplainingCommands(usage);
  AddEmbedCommand(usage);

  AddModelCommand(usage, "export", "Write a model as one ONNX graph", Export)
      .add_option("--onnx", flags.out, "The file to write")
      ->type_name("FILE")
      ->required()
      ->check(NotEmpty);
  AddPythonCommands(usage);
}

}  // namespace accrete::cli
