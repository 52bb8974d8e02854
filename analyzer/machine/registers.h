#pragma once

#include <vector>

#include "analyzer/machine/address_space.h"
#include "analyzer/machine/lanes.h"

namespace gpuadvise::machine {

/// What every warp of one run has in common.
struct Context {
  Context(const ir::Program& kernel, const LaunchInput& launch)
      : program(kernel), input(launch), addresses(kernel, launch) {}

  const ir::Program& program;
  const LaunchInput& input;
  AddressSpace addresses;
};

/// The place in its block of the thread with that number.
Dim3 threadAt(const Dim3& block, std::int64_t number);

/// The registers of one warp.
class RegisterFile {
 public:
  explicit RegisterFile(const Context& context);

  /// Gives a lane the special registers of any thread of the launch.
  void place(int lane, const Dim3& block, const Dim3& thread);

  bool follows(int reg) const { return facts_[reg].slot != 0; }
  Register& operator[](int reg) { return storage_[facts_[reg].slot]; }
  Register& incoming(int phi) { return storage_[facts_[phi].incomingSlot]; }

  /// The result is valid until the next read with the same `place`, which is below 4.
  const Register& read(const ir::Operand& operand, int place);

  void write(int reg, const Register& value, Mask mask) {
    if (follows(reg)) (*this)[reg].assign(value, mask);
  }

 private:
  Register& special(ir::Special which, int offset = 0) { return specials_[static_cast<int>(which) + offset]; }

  const Context& context_;
  const std::vector<ir::RegisterFacts>& facts_;
  std::vector<Register> storage_;  // the first stays unknown
  std::array<Register, static_cast<int>(ir::Special::Other) + 1> specials_;
  std::array<Register, 4> scratch_;
};

}  // namespace gpuadvise::machine
