// Writes the man page and the shells' completions into the current folder.

#include <iostream>
#include <utility>

#include "base/files.h"
#include "packaging/manual/formats.h"

int main() {
  namespace manual = accrete::manual;
  const manual::Outline program = manual::OutlineProgram();
  for (const auto& [name, format] : {std::pair{"accrete.1", &manual::ManPage},
                                     {"accrete.bash", &manual::BashCompletion},
                                     {"_accrete", &manual::ZshCompletion},
                                     {"accrete.fish", &manual::FishCompletion}}) {
    if (const absl::Status status = accrete::WriteFile(name, format(program)); !status.ok()) {
      std::cerr << status.message() << '\n';
      return 1;
    }
  }
}
