#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "tests/cli/project.h"

namespace gpuadvise::testing {

/// Runs the commands in this process, on an analyser that reads words instead of CUDA:
///   slow   a warning of bank-conflict, whose safe fix is "fast"
///   wide   a note of uncoalesced-access, whose unsafe fix is "narrow"
///   risky  a warning of bank-conflict, whose safe fix is "broken"
///   stuck, heavy, hasty, greedy   likewise, with fixes that leave the finding, slow down `kernel`, cause a race, and
///                                break a file that has two of them
///   kernel a kernel with a time   no fast  the file fails once h.cuh starts with "fast"
///   broken the file fails        exotic  only Clang rejects it
///   #include "FILE"              reads that file too
class FakeProject : public Project {
 public:
  FakeProject();

  /// Splits `command` as a shell would.
  Outcome run(const std::string& command) const;

  /// "file:line rule" for each finding.
  std::vector<std::string> findings(const std::string& command) const;

  /// What the analyser was given for the first file: "sm_80/a100 -Iinc -DA=1 n=4".
  std::string job(const std::string& command) const;

  cli::Engine engine;
};

}  // namespace gpuadvise::testing
