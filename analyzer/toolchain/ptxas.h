#pragma once

#include <string>

#include "analyzer/toolchain/nvcc.h"
#include "support/process.h"

// The two halves of `assemble`. The cache keeps what lies between them.
namespace gpuadvise {

ProcessResult runPtxas(const Toolkit& toolkit, const CompileFlags& flags, const std::string& arch,
                       const std::string& ptx);

Assembly readPtxasLog(const ProcessResult& run);

}  // namespace gpuadvise
