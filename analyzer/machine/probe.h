#pragma once

#include <optional>

#include "analyzer/machine/registers.h"

namespace gpuadvise::machine {

/// Asks where threads would go, cheaply enough for thousands of questions. Each lane is any thread of the launch, by
/// itself, and the caller picks the way. What is unknown holds a scrambled function of its inputs.
class Probe {
 public:
  /// Loaded data is spread over this range, or over that of its type.
  static constexpr ir::Word kDataRange = 1 << 24;
  static constexpr int kExited = -1;

  explicit Probe(const Context& context) : context_(context), program_(context.program), registers_(context) {}

  void place(int lane, const Dim3& block, const Dim3& thread) { registers_.place(lane, block, thread); }

  /// Sets the phis of a basic block.
  void enter(int from, int to);
  void run(int at);
  Register addressOf(const ir::Instruction& access);

  /// Whether the first lane's guard rules the instruction out.
  bool skips(const ir::Instruction& instruction);

  /// Enters the basic block where the first lane goes after `block`. Returns it, kExited, or nothing where data
  /// decides.
  std::optional<int> leave(int block);

 private:
  void load(const ir::Instruction& instruction);

  const Context& context_;
  const ir::Program& program_;
  RegisterFile registers_;
};

}  // namespace gpuadvise::machine
