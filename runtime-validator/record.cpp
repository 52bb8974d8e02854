#include "runtime-validator/record.h"

#include <fmt/format.h>

#include <ostream>

#include "analyzer/model/text.h"
#include "runtime-validator/journal_reader.h"
#include "runtime-validator/recording/protocol.h"
#include "support/files.h"
#include "support/process.h"

namespace gpuadvise {
namespace {

struct Run {
  ProcessResult process;
  std::vector<LaunchShape> reached;
};

Run runPass(const RecordedProgram& program, std::string_view pass, const std::vector<LaunchShape>& shapes,
            Recording& recording) {
  const TempDir folder;
  Recording plan;
  for (const LaunchShape& shape : shapes) plan.launches.push_back({.shape = shape});
  writeFile(folder.file(protocol::kPlanFile), recordingToJson(plan));
  const ProcessResult process = runProcess({.arguments = program.arguments,
                                            .environment = {{"CUDA_INJECTION64_PATH", program.recorderLibrary},
                                                            {protocol::kFolderVariable, folder.path()},
                                                            {protocol::kPassVariable, std::string(pass)}},
                                            .timeoutSeconds = program.timeoutSeconds,
                                            .forwardOutput = pass == protocol::kTimePass,
                                            .ownProcessGroup = true});
  return {process, readJournals(folder.path(), recording)};
}

/// Takes the shapes that a run reached out of `shapes`, and says whether there were any.
bool strike(std::vector<LaunchShape>& shapes, const Run& run) {
  return std::erase_if(shapes, [&](const LaunchShape& shape) { return std::ranges::count(run.reached, shape); }) > 0;
}

/// Runs a pass until it has reached every shape or reaches no more.
void measure(const RecordedProgram& program, std::string_view pass, std::string_view figures,
             std::vector<LaunchShape> shapes, Recording& recording) {
  while (!shapes.empty()) {
    const std::size_t explained = recording.missing.size();
    const Run run = runPass(program, pass, shapes, recording);
    // The line pass ends the program after each launch. The range pass has had its chance at them all.
    if (strike(shapes, run) && pass == protocol::kLinePass) continue;
    if (shapes.empty() || recording.missing.size() > explained) return;
    const std::string cause = run.process.succeeded()
                                  ? "they are launched through a CUDA graph, or not on every run"
                                  : "the program " + run.process.ending() + " while it was measured";
    addMissing(recording, fmt::format("{} of {}: {}", figures, counted(shapes.size(), "launch shape"), cause));
    return;
  }
}

}  // namespace

Recording recordTimes(const RecordedProgram& program) {
  Recording recording;
  const Run run = runPass(program, protocol::kTimePass, {}, recording);
  if (!run.process.succeeded()) recording.failure = run.process.ending();
  return recording;
}

void recordCounters(const RecordedProgram& program, std::vector<LaunchShape> shapes, Recording& recording,
                    std::ostream& log) {
  if (shapes.empty()) return;
  log << "reading the counters of " << counted(shapes.size(), "launch shape") << '\n' << std::flush;
  measure(program, protocol::kLinePass, "sectors and wavefronts", shapes, recording);
  // Last, so that the files which the program writes are those of a whole run.
  measure(program, protocol::kRangePass, "achieved occupancy and DRAM bytes", std::move(shapes), recording);
}

}  // namespace gpuadvise
