#pragma once

#include "analyzer/ir/program.h"
#include "analyzer/model/analysis.h"

namespace gpuadvise {

CodeFacts describeCode(const ir::Program& program);

/// For when ptxas cannot serve: registers from liveness, memory from the declarations.
Resources estimateResources(const ir::Program& program, const Architecture& architecture);

}  // namespace gpuadvise
