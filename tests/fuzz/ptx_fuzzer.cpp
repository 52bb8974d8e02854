#include "analyzer/cost/profiler.h"
#include "analyzer/model/value.h"

using namespace gpuadvise;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const ir::Module module = ir::parseModule({reinterpret_cast<const char*>(data), size});
  for (const ir::Function& function : module.functions) {
    if (!function.isKernel) continue;
    const ir::Program program = ir::buildProgram(module, function);
    machine::LaunchInput input{{.grid = {5, 2, 1},
                                .block = {size % 2 == 0 ? 40 : 8, 1 + static_cast<std::int64_t>(size % 3), 1},
                                .dynamicSharedBytes = 1024},
                               true};
    for (const ir::InputUse& use : program.inputs) {
      const std::uint64_t bits = use.isPointer ? addressOfObject(1 + use.variable) : 37 + size % 200;
      input.variables[use.variable].data.push_back({use.offset, use.bytes, bits});
      input.variables[use.variable].keepsInitialiser = true;
    }
    cost::profile({program, input}, {.steps = 1600});
  }
  return 0;
}
