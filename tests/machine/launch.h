#pragma once

#include "analyzer/cost/profiler.h"
#include "analyzer/model/value.h"
#include "tests/support/ptx.h"

namespace gpuadvise::testing {

/// Runs a PtxKernel with `%rd1` at the start of a buffer.
inline Profile launch(const std::string& body, const LaunchConfig& shape, const machine::RunOptions& options = {},
                      const std::vector<machine::Observer*>& observers = {}) {
  const PtxKernel kernel("ld.param.u64 %rd1, [data];" + body);
  const machine::LaunchInput input{
      shape, false, {{kernel.program.kernel->parameters[0], {{{0, 8, addressOfObject(1)}}}}}};
  return cost::profile({kernel.program, input}, options, observers);
}

/// Stores to the element `%t1` of that buffer.
constexpr const char* kStore = "mul.wide.u32 %rd2, %t1, 4; add.s64 %rd3, %rd1, %rd2; st.global.u32 [%rd3], %t1;\n";

}  // namespace gpuadvise::testing
