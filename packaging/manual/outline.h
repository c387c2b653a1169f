#ifndef ACCRETE_PACKAGING_MANUAL_OUTLINE_H_
#define ACCRETE_PACKAGING_MANUAL_OUTLINE_H_

#include <string>
#include <vector>

namespace accrete::manual {

// A flag, or a positional argument.
struct Argument {
  enum class Kind { kSwitch, kText, kChoice, kFile, kFolder };

  std::string flag;   // Like "--out". Empty if it is positional.
  std::string value;  // What stands for its value, like "FILE". Empty for a switch.
  std::string help;
  Kind kind = Kind::kText;
  std::vector<std::string> choices;
  std::string default_value;
  bool required = false;
  bool repeats = false;
};

// A command as its help shows it, with the commands under it.
struct Outline {
  std::string word;  // Like "create".
  std::string path;  // Like "accrete token create".
  std::string help;
  std::string footer;
  std::vector<Argument> positionals;
  std::vector<Argument> flags;
  std::vector<Outline> commands;
};

Outline OutlineProgram();

// `outline` and all that lie under it, parents first.
std::vector<const Outline*> EveryCommand(const Outline& outline);

}  // namespace accrete::manual

#endif  // ACCRETE_PACKAGING_MANUAL_OUTLINE_H_
