#include "analyzer/cost/profiler.h"

#include "analyzer/cost/access_counter.h"

namespace gpuadvise::cost {

Profile profile(const machine::Context& context, const machine::RunOptions& options,
                std::vector<machine::Observer*> others) {
  AccessCounter counter(context);
  others.push_back(&counter);
  Profile result{machine::run(context, options, others)};
  result.accesses = counter.finish();
  const ir::Program& program = context.program;
  for (int at = 0; at < std::ssize(program.instructions); ++at) {
    if (program.instructions[at].op == ir::Op::Barrier) result.barriers += result.blockExecutions[program.blockOf[at]];
  }
  return result;
}

}  // namespace gpuadvise::cost
