#pragma once

#include <map>
#include <string>

#include "analyzer/model/job.h"
#include "analyzer/model/resources.h"
#include "analyzer/toolchain/toolkit.h"
#include "support/cache.h"

namespace gpuadvise {

struct Assembly {
  std::map<std::string, Resources> kernels;  // by mangled name
  std::string error;                         // ptxas's first error; empty on success
};

struct NvccOutput {
  std::string ptx;    // with line information; empty where nvcc rejected the file
  std::string error;  // nvcc's first error, with the user's file name and line
  Assembly assembly;
  Dependencies dependencies;
};

/// Compiles `job.path` followed by the source text `epilogue`, and assembles the result. Uses the job's cache.
NvccOutput compileWithNvcc(const Toolkit& toolkit, const Job& job, const std::string& arch,
                           const std::string& epilogue);

/// Runs ptxas on PTX from either compiler.
Assembly assemble(const Toolkit& toolkit, const CompileFlags& flags, const std::string& arch, const std::string& ptx);

}  // namespace gpuadvise
