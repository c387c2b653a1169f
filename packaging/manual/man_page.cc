#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "packaging/manual/formats.h"

namespace accrete::manual {
namespace {

constexpr char kOpening[] = R"(.TH ACCRETE 1 "" "accrete )" ACCRETE_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
accrete \- turn a table and a time budget into one model file
.SH SYNOPSIS
)";

constexpr char kClosing[] = R"(.SH ENVIRONMENT
.TP
.B ACCRETE_CONNECT
The connection file for commands that are not given \fB\-\-connect\fR.
.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 2
The input or the call is wrong.
.TP
.B 1
Anything else.
.SH EXAMPLES
.nf
accrete fit train.csv \-\-label churn \-\-time 60s
accrete evaluate model.accrete test.csv
accrete predict model.accrete new.csv \-\-out predictions.csv
.fi
.SH SEE ALSO
The manual, in \fI/usr/share/doc/accrete\fR.
)";

std::string Escape(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", " "}});
}

// The mark keeps a leading dot or apostrophe from being read as a request.
std::string Line(const std::string& text) { return absl::StrCat("\\&", Escape(text), "\n"); }

std::string Spell(const Argument& argument) {
  const std::string value = absl::StrCat("\\fI", Escape(argument.value), "\\fR");
  if (argument.flag.empty()) return value + (argument.repeats ? "..." : "");
  return absl::StrCat("\\fB", Escape(argument.flag), "\\fR",
                      argument.value.empty() ? "" : " " + value);
}

std::string Synopsis(const Outline& command) {
  std::string text = absl::StrCat("\\fB", Escape(command.path), "\\fR");
  if (!command.commands.empty()) text += " \\fICOMMAND\\fR";
  for (const Argument& positional : command.positionals)
    text += positional.required ? " " + Spell(positional) : " [" + Spell(positional) + "]";
  for (const Argument& flag : command.flags) {
    if (flag.required) text += " " + Spell(flag);
  }
  return text + " [\\fIOPTION\\fR]...\n";
}

std::string Entry(const Argument& argument) {
  std::string help = argument.help;
  if (!argument.choices.empty())
    absl::StrAppend(&help, "; one of ", absl::StrJoin(argument.choices, ", "));
  if (!argument.default_value.empty()) help += "; by default " + argument.default_value;
  return absl::StrCat(".TP\n", Spell(argument), "\n", Line(help));
}

std::string Section(const Outline& command) {
  std::string text = absl::StrCat(".SS ", Escape(command.path), "\n", Synopsis(command), ".PP\n",
                                  Line(command.help + "."));
  if (!command.footer.empty()) text += Line(command.footer);
  for (const Argument& positional : command.positionals) text += Entry(positional);
  for (const Argument& flag : command.flags) {
    if (flag.flag != "--help") text += Entry(flag);
  }
  return text;
}

}  // namespace

std::string ManPage(const Outline& program) {
  std::string page = absl::StrCat(
      kOpening, Synopsis(program), ".SH DESCRIPTION\n", Line(program.help),
      Line("Results go to standard output or --out, and progress and notes to standard error."),
      ".SH OPTIONS\n");
  for (const Argument& flag : program.flags) page += Entry(flag);
  page += ".SH COMMANDS\n";
  for (const Outline* command : EveryCommand(program)) {
    if (command != &program) page += Section(*command);
  }
  return page + kClosing;
}

}  // namespace accrete::manual
