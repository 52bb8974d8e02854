#include "analyzer/cost/statements.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace gpuadvise::cost {

std::vector<StatementProfile> summariseStatements(const ir::Program& program, const Execution& execution) {
  std::map<std::pair<std::string, int>, StatementProfile> statements;
  StatementProfile* statement = nullptr;
  int position = -1;
  for (int at = 0; at < std::ssize(program.instructions); ++at) {
    const ir::Instruction& instruction = program.instructions[at];
    const double runs = execution.blockExecutions[program.blockOf[at]];
    if (runs == 0 || !instruction.isPrincipal) continue;
    if (statement == nullptr || instruction.position != position) {
      position = instruction.position;
      const Location location = program.locationOf(at);
      statement = &statements.try_emplace({location.file, location.line}, StatementProfile{location}).first->second;
    }
    const ir::Pipes& pipes = instruction.cost.pipes;
    const bool converts =
        instruction.op == ir::Op::Convert && instruction.type.isDouble() != instruction.sourceType.isDouble();
    statement->instructions += runs * pipes.total();
    (converts ? statement->fp64Conversions : statement->fp64) += runs * (converts ? 1 : pipes.fp64);
  }
  const auto values = llvm::make_second_range(statements);
  return {values.begin(), values.end()};
}

}  // namespace gpuadvise::cost
