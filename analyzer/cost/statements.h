#pragma once

#include <vector>

#include "analyzer/ir/program.h"
#include "analyzer/model/profile.h"

namespace gpuadvise::cost {

/// Adds up the executed instructions by line of the user's code.
std::vector<StatementProfile> summariseStatements(const ir::Program& program, const Execution& execution);

}  // namespace gpuadvise::cost
