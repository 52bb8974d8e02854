#include "analyzer/ir/passes.h"

// From sm_80, ptxas turns a shared 32-bit atomicAdd of the constant 1 whose result is unused into an instruction that
// adds the number of lanes at each address, so lanes that share a counter do not wait for each other.
namespace gpuadvise::ir {

void findCountingAtomics(Program& program) {
  if (program.module->capability < 80) return;
  for (Instruction& atomic : program.instructions) {
    atomic.access.countsLanes = atomic.op == Op::Atomic && atomic.space == StateSpace::Shared &&
                                atomic.combiner == Op::Add && !atomic.type.isFloat() && atomic.type.bits == 32 &&
                                atomic.sources[0] == Operand::immediate(1) && !program.isResultRead(atomic);
  }
}

}  // namespace gpuadvise::ir
