#pragma once

#include <string>
#include <vector>

#include "analyzer/toolchain/flags.h"
#include "support/process.h"
#include "tests/cli/project.h"

namespace gpuadvise::testing {

/// On line 3, lanes load floats that are STRIDE apart.
inline constexpr const char* kStrided = R"(__global__ void gather(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * STRIDE];
}
void run(const float* in, float* out) { gather<<<8192, 256>>>(in, out); }
)";

/// Runs the real binary. The tests share one cache, so that each does not precompile the toolkit's headers again.
class RealProject : public Project {
 public:
  /// Splits `command` as a shell would.
  static Outcome run(const std::string& command, const std::string& binary = GPUADVISE_BINARY) {
    static const Workspace cache;
    std::vector<std::string> arguments = splitCommand(command);
    arguments.insert(arguments.begin(), binary);
    const ProcessResult result =
        runProcess({.arguments = arguments, .environment = {{"GPUADVISE_CACHE_DIR", cache.path()}}});
    return {result.exitCode, result.output, result.errors};
  }

  /// The sectors that a request of kStrided's load takes, over the ideal: its stride, up to 8.
  static double stride(const std::string& command) {
    const Outcome outcome = run("--format json " + command);
    const Report report = outcome.report();
    if (outcome.status == 2 || report.kernels.empty()) throw std::runtime_error(outcome.log);
    for (const Access& access : report.kernels[0].launches.at(0).accesses) {
      if (access.kind == AccessKind::Load) return access.transactions.value() / access.idealTransactions;
    }
    throw std::runtime_error("the load was not reported");
  }
};

}  // namespace gpuadvise::testing
