#pragma once

#include <string>

#include "analyzer/ir/program.h"
#include "analyzer/machine/launch_input.h"

namespace gpuadvise::cost {

/// The name of the pointer parameter that an address into `object` is made from. Empty where there is none.
std::string pointerBehind(const ir::Program& program, const machine::LaunchInput& input, const ir::Operand& address,
                          std::int64_t object);

}  // namespace gpuadvise::cost
