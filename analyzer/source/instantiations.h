#pragma once

#include "analyzer/source/host/call_graph.h"

namespace gpuadvise::source {

/// Whether the file or a header has the kernel template that `instantiation`, such as "ns::scale<float>", names.
bool hasTemplateOf(const Unit& unit, const CallGraph& graph, llvm::StringRef instantiation);

}  // namespace gpuadvise::source
