#pragma once

#include <optional>
#include <vector>

#include "analyzer/machine/registers.h"

namespace gpuadvise::machine {

/// Learns a loop's steps from two visits to its header, so that iterations can be jumped over.
class LoopSkipper {
 public:
  LoopSkipper(const ir::Program& program, const ir::Loop& loop, RegisterFile& registers)
      : program_(&program), loop_(&loop), registers_(&registers) {}

  /// Call at the header, one iteration before `measure`.
  void remember();

  /// How many iterations can pass before any affine test changes for a lane of `mask`. Empty where no such test ends
  /// the loop.
  std::optional<std::int64_t> measure(Mask mask);

  /// Sets the inductions to their values that many iterations after `measure`.
  void jump(std::int64_t iterations, Mask mask);

 private:
  Lanes gapOf(const ir::Instruction& test, Mask& unknown);

  const ir::Program* program_;
  const ir::Loop* loop_;
  RegisterFile* registers_;
  std::vector<Lanes> gaps_;
  std::vector<Lanes> starts_;
  std::vector<Lanes> steps_;
};

}  // namespace gpuadvise::machine
