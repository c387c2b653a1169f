#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "packaging/manual/formats.h"

namespace accrete::manual {
namespace {

using Kind = Argument::Kind;

// In a way that all three shells read.
std::string Quote(const std::string& text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string Choices(const Argument& argument) { return absl::StrJoin(argument.choices, " "); }

bool TakesFiles(const Outline& command) {
  for (const Argument& positional : command.positionals) {
    if (positional.kind == Kind::kFile) return true;
  }
  return false;
}

std::string QuotedPaths(const Outline& program, const std::string& separator) {
  std::vector<std::string> paths;
  for (const Outline* command : EveryCommand(program)) {
    if (command != &program) paths.push_back(Quote(command->path));
  }
  return absl::StrJoin(paths, separator);
}

// $0 is every command's path. $1 and $2 are the cases for a flag's value and for any other word.
constexpr char kBash[] = R"sh(# shellcheck shell=bash
_accrete_words() { mapfile -t COMPREPLY < <(compgen -W "$$1" -- "$$current"); }

_accrete() {
  local current=$${COMP_WORDS[COMP_CWORD]} previous=$${COMP_WORDS[COMP_CWORD - 1]}
  local path=accrete word
  COMPREPLY=()
  # Bash makes three words of --flag=value.
  if [[ $$current == = ]]; then
    current=
  elif [[ $$previous == = ]]; then
    previous=$${COMP_WORDS[COMP_CWORD - 2]}
  fi
  for word in "$${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$$path $$word" in
      $0) path+=" $$word" ;;
    esac
  done
  case "$$path $$previous" in
$1    *)
      case "$$path:$$current" in
$2      esac
      ;;
  esac
}

complete -F _accrete accrete
)sh";

constexpr char kBashFiles[] = "compopt -o default";

std::string BashWords(const std::string& words) { return "_accrete_words " + Quote(words); }

std::string BashAction(const Argument& argument) {
  if (argument.kind == Kind::kChoice) return BashWords(Choices(argument));
  if (argument.kind == Kind::kFile) return kBashFiles;
  return argument.kind == Kind::kFolder ? "compopt -o dirnames" : ":";
}

std::string ZshEscape(const std::string& text) {
  return absl::StrReplaceAll(text, {{"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string ZshAction(const Argument& argument) {
  if (argument.kind == Kind::kChoice) return "(" + Choices(argument) + ")";
  if (argument.kind == Kind::kFile) return "_files";
  return argument.kind == Kind::kFolder ? "_files -/" : " ";
}

std::string ZshSpec(const Argument& argument) {
  const std::string value = absl::StrCat(":", ZshEscape(argument.value), ":", ZshAction(argument));
  if (argument.flag.empty()) return (argument.repeats ? "*" : "") + value;
  const std::string help = absl::StrCat("[", ZshEscape(argument.help), "]");
  if (argument.kind == Kind::kSwitch) return argument.flag + help;
  return absl::StrCat(argument.repeats ? "*" : "", argument.flag, "=", help, value);
}

std::string ZshName(const Outline& command) {
  return "_" + absl::StrReplaceAll(command.path, {{" ", "_"}});
}

// $0 is the function's name, $1 the specs of its arguments and $2 its commands.
constexpr char kZshGroup[] = R"sh(
$0() {
  local curcontext=$$curcontext state state_descr line
  local -A opt_args
  local -a known=($2
  )
  _arguments -C$1 ':command:->command' '*::argument:->argument' && return
  case $$state in
    command) _describe command known ;;
    argument) (($$+functions[$0_$$words[1]])) && $0_$$words[1] ;;
  esac
}
)sh";

std::string ZshFunction(const Outline& command) {
  std::string specs;
  for (const auto* arguments : {&command.flags, &command.positionals}) {
    for (const Argument& argument : *arguments) specs += " \\\n    " + Quote(ZshSpec(argument));
  }
  if (command.commands.empty())
    return absl::StrCat("\n", ZshName(command), "() {\n  _arguments", specs, "\n}\n");
  std::string known;
  for (const Outline& under : command.commands)
    known += "\n    " + Quote(under.word + ":" + under.help);
  return absl::Substitute(kZshGroup, ZshName(command), specs, known);
}

// $0 is every command's path.
constexpr char kFish[] = R"sh(function __accrete_is
    set -l path accrete
    for word in (commandline -opc)[2..]
        contains -- "$$path $$word" $0; and set path "$$path $$word"
    end
    test "$$path" = "$$argv"
end

complete -c accrete -f
)sh";

std::string FishAction(const Argument& argument) {
  if (argument.kind == Kind::kSwitch) return "";
  if (argument.kind == Kind::kChoice) return " -x -a " + Quote(Choices(argument));
  if (argument.kind == Kind::kFile) return " -r -F";
  return argument.kind == Kind::kFolder ? " -x -a '(__fish_complete_directories)'" : " -x";
}

}  // namespace

std::string BashCompletion(const Outline& program) {
  std::string values;
  std::string others;
  for (const Outline* command : EveryCommand(program)) {
    std::vector<std::string> flags;
    for (const Argument& flag : command->flags) {
      flags.push_back(flag.flag);
      if (flag.kind == Kind::kSwitch) continue;
      absl::StrAppend(&values, "    ", Quote(command->path + " " + flag.flag), ") ",
                      BashAction(flag), " ;;\n");
    }
    const auto add = [&](const char* pattern, const std::string& action) {
      absl::StrAppend(&others, "        ", Quote(command->path), pattern, ") ", action, " ;;\n");
    };
    add(":-*", BashWords(absl::StrJoin(flags, " ")));
    std::vector<std::string> words;
    for (const Outline& under : command->commands) words.push_back(under.word);
    if (!words.empty()) add(":*", BashWords(absl::StrJoin(words, " ")));
    if (TakesFiles(*command)) add(":*", kBashFiles);
  }
  return absl::Substitute(kBash, QuotedPaths(program, " | "), values, others);
}

std::string ZshCompletion(const Outline& program) {
  std::string text = "#compdef accrete\n";
  for (const Outline* command : EveryCommand(program)) text += ZshFunction(*command);
  return text + "\n_accrete \"$@\"\n";
}

std::string FishCompletion(const Outline& program) {
  std::string text = absl::Substitute(kFish, QuotedPaths(program, " "));
  for (const Outline* command : EveryCommand(program)) {
    const std::string start = "complete -c accrete -n " + Quote("__accrete_is " + command->path);
    for (const Outline& under : command->commands)
      absl::StrAppend(&text, start, " -a ", under.word, " -d ", Quote(under.help), "\n");
    for (const Argument& flag : command->flags) {
      absl::StrAppend(&text, start, " -l ", flag.flag.substr(2), FishAction(flag), " -d ",
                      Quote(flag.help), "\n");
    }
    if (TakesFiles(*command)) absl::StrAppend(&text, start, " -F\n");
  }
  return text;
}

}  // namespace accrete::manual
