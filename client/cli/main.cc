#include "client/cli/commands.h"

int main(int argc, char** argv) { return accrete::cli::Run(argc, argv); }
