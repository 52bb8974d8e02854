#include "tests/meanings/answers.h"

#include <catch2/catch.hpp>

#include "analyzer/machine/machine.h"
#include "bench/chip/kernel.h"
#include "bench/chip/recording.h"

namespace gpuadvise::chip {
namespace {

class Stores : public machine::Observer {
 public:
  Stores(const ir::Program& program, int threads) {
    for (int at = 0; at < std::ssize(program.instructions); ++at) {
      if (program.instructions[at].op == ir::Op::Store) answers[at].resize(threads);
    }
  }

  void onAccess(const machine::WarpState& warp, const machine::Access& access) override {
    if (access.instruction.op != ir::Op::Store) return;
    std::vector<Answer>& all = answers.at(access.at);
    machine::forEachLane(access.mask, [&](int lane) {
      all.at(warp.block->index[0] * kWarpSize + lane) = {
          true,
          machine::hasLane(access.address.unknown, lane) ? std::nullopt : std::optional(access.address.lanes[lane]),
          access.address.evidence.restsOn(Ground::Estimate)};
    });
  }

  std::map<int, std::vector<Answer>> answers;
};

}  // namespace

std::vector<std::vector<Answer>> runOnMachine(const std::string& kernel, int threads, const Values& inputs) {
  ir::Module module = ir::parseModule(preamble(100) + kernel);
  REQUIRE(module.functions.size() == 1);
  REQUIRE(module.variables.at(0).name == "inputs");
  module.variables[0].initialBytes = bytesOf(inputs);
  machine::LaunchInput launch;
  launch.grid[0] = (threads + kWarpSize - 1) / kWarpSize;
  launch.block[0] = std::min(threads, kWarpSize);
  launch.variables[0].keepsInitialiser = true;

  const ir::Program program = ir::buildProgram(module, module.functions[0]);
  Stores stores(program, threads);
  machine::run({program, launch}, {.sample = false}, {&stores});
  std::vector<std::vector<Answer>> answers;
  answers.reserve(stores.answers.size());
  for (auto& [at, ofStore] : stores.answers) answers.push_back(std::move(ofStore));
  return answers;
}

std::optional<std::uint32_t> valueAfter(const std::string& instructions) {
  const auto answers = runOnMachine(
      ".entry k() {\n.reg .b32 %a, %b, %c, %d;\n.reg .b16 %h;\n.reg .b64 %x;\n.reg .pred %p, %q;\n.reg .v2 .b32 %v;\n" +
          instructions + "\ncvt.u64.u32 %x, %d;\nst.global.b8 [%x], 0;\nret;\n}\n",
      1);
  REQUIRE(answers.size() == 1);
  REQUIRE(answers[0][0].isReached);
  return answers[0][0].bits;
}

}  // namespace gpuadvise::chip
