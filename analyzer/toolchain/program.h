#pragma once

#include <string>

#include "analyzer/toolchain/toolkit.h"
#include "support/files.h"

namespace gpuadvise {

/// Builds one file into a program with line information, inside `scratch`, and returns its path. Throws Error.
std::string buildProgram(const Toolkit& toolkit, const std::string& path, const CompileFlags& flags,
                         const std::string& arch, const TempDir& scratch);

}  // namespace gpuadvise
