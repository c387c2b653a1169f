#include "packaging/manual/outline.h"

#include <set>

#include "absl/strings/str_split.h"
#include "client/cli/usage.h"
#include "re2/re2.h"

namespace accrete::manual {
namespace {

Argument::Kind KindOf(const Argument& argument) {
  const std::set<std::string> files = {"FILE", "MODEL", "OTHER", "ROWS", "TRAIN"};
  if (argument.value.empty()) return Argument::Kind::kSwitch;
  if (!argument.choices.empty()) return Argument::Kind::kChoice;
  if (files.contains(argument.value)) return Argument::Kind::kFile;
  return argument.value == "DIR" ? Argument::Kind::kFolder : Argument::Kind::kText;
}

Argument OutlineOption(const CLI::Option& option) {
  Argument argument{.help = option.get_description(),
                    .default_value = option.get_default_str(),
                    .required = option.get_required(),
                    .repeats = option.get_expected_max() > 1};
  if (option.get_positional()) {
    argument.value = option.get_name();
  } else {
    argument.flag = option.get_name();
    if (option.get_items_expected_max() > 0) argument.value = option.get_type_name();
  }
  // CLI11 appends its checks to the name, as in "TEXT:{a,b}" and "INT:INT in [1 - 9]".
  if (std::string choices; RE2::PartialMatch(argument.value, R"(:\{(.*)\})", &choices))
    argument.choices = absl::StrSplit(choices, ',');
  RE2::Replace(&argument.value, R"(:(\{|\w+ in \[).*)", "");
  argument.kind = KindOf(argument);
  return argument;
}

Outline OutlineCommand(const CLI::App& app, const std::string& path) {
  Outline outline{app.get_name(), path, app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    (option->get_positional() ? outline.positionals : outline.flags)
        .push_back(OutlineOption(*option));
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_group().empty()) continue;
    outline.commands.push_back(OutlineCommand(*command, path + " " + command->get_name()));
  }
  return outline;
}

}  // namespace

Outline OutlineProgram() {
  cli::Flags flags;
  CLI::App app;
  cli::Usage usage{flags, app};
  cli::DeclareProgram(usage);
  return OutlineCommand(app, app.get_name());
}

std::vector<const Outline*> EveryCommand(const Outline& outline) {
  std::vector<const Outline*> all = {&outline};
  for (const Outline& command : outline.commands) {
    const std::vector<const Outline*> under = EveryCommand(command);
    all.insert(all.end(), under.begin(), under.end());
  }
  return all;
}

}  // namespace accrete::manual
