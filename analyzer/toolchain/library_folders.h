#pragma once

#include <string>

#include "analyzer/model/job.h"
#include "analyzer/toolchain/toolkit.h"

namespace gpuadvise {

/// Builds name libraries with a plain -I. This makes system folders of installed Python packages, such as PyTorch, so
/// that their headers get no findings. It also puts another toolkit's headers behind those that suit our nvcc.
void demoteLibraryFolders(CompileFlags& flags, const Toolkit& toolkit, const std::string& source);

}  // namespace gpuadvise
