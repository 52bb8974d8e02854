#pragma once

#include "analyzer/machine/events.h"

namespace gpuadvise::machine {

Sources readSources(const ir::Instruction& instruction, RegisterFile& registers);

/// Gives the lanes of `mask` the result of a pure instruction, and says how much of it is known. It may change the
/// other lanes. `out` is none of the sources.
void compute(const ir::Instruction& instruction, const AddressSpace& addresses, const Sources& in, Mask mask,
             Register& out);

/// Bits that look random, and are the same for each `seed`.
ir::Word scramble(ir::Word seed);

/// What stands for an unknown value, the same for each `seed`. One that the whole warp shares is taken to be aligned.
ir::Word standIn(ir::Word seed, bool uniform);

}  // namespace gpuadvise::machine
