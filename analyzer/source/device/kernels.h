#pragma once

#include "analyzer/source/host/call_graph.h"

namespace gpuadvise::source {

/// Fills SourceFacts::kernels and SourceFacts::skippedTemplates.
void describeKernels(const Unit& unit, const CallGraph& graph, SourceFacts& facts);

}  // namespace gpuadvise::source
