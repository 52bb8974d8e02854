#include <iostream>

#include "cli/commands.h"

int main(int argc, char** argv) {
  using namespace gpuadvise;
  const cli::Engine engine{checkFile, mergeAndRank, ruleCatalogue()};
  return cli::runCommandLine({argv + 1, argv + argc}, {engine, std::cout, std::cerr});
}
