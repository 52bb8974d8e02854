#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "analyzer/model/evidence.h"
#include "analyzer/ptx/program.h"

namespace gpuadvise::warp {

using Mask = std::uint32_t;
using Lanes = std::array<std::uint64_t, kWarpSize>;

constexpr Mask kAllLanes = ~Mask{0};

inline int firstLane(Mask mask) { return std::countr_zero(mask); }
inline bool hasLane(Mask mask, int lane) { return (mask >> lane & 1) != 0; }

template <typename Visitor>
void forEachLane(Mask mask, Visitor&& visitor) {
  for (; mask != 0; mask &= mask - 1) visitor(firstLane(mask));
}

inline std::int64_t signExtend(std::uint64_t value, int bits) {
  const int unused = bits > 0 && bits < 64 ? 64 - bits : 0;
  return static_cast<std::int64_t>(value << unused) >> unused;
}

inline std::uint64_t zeroExtend(std::uint64_t value, int bits) {
  const int unused = bits > 0 && bits < 64 ? 64 - bits : 0;
  return value << unused >> unused;
}

inline std::uint64_t extend(std::uint64_t value, ptx::Type type) {
  return type.isSigned() ? signExtend(value, type.bits) : zeroExtend(value, type.bits);
}

/// An unknown lane holds a stand-in. While the stand-in is the same in every lane, differences between lanes stay
/// true, so `table[label * 256 + tid]` is still contiguous. Sums and products of 32 bits keep their carries in the
/// upper half, which shows an overflow when they are widened.
struct Register {
  Lanes lanes{};
  Mask unknown = kAllLanes;
  Mask scattered = kAllLanes;  // unknown, and by an amount that differs between lanes
  Mask overflowed = 0;
  int widenedAt = 0;  // the instruction that widened the overflowed value
  Evidence evidence;

  void fill(std::uint64_t value) {
    lanes.fill(value);
    unknown = scattered = overflowed = 0;
    evidence = {};
  }

  bool isUniform(Mask mask) const;
  Mask nonZero() const;
  void assign(const Register& from, Mask mask);
};

/// The registers of one warp. Only those that steer the program have room.
class RegisterFile {
 public:
  /// `addresses` has an entry for each variable of the module.
  RegisterFile(const ptx::Program& program, const std::vector<std::uint64_t>& addresses);

  Register& operator[](int reg) { return storage_[slots_[reg]]; }
  Register& special(ptx::Special which) { return specials_[static_cast<int>(which)]; }
  bool tracks(int reg) const { return reg >= 0 && slots_[reg] != 0; }

  /// The result is valid until the next read with the same `place`, which is below 4.
  const Register& read(const ptx::Operand& operand, int place);

  void write(int reg, const Register& value, Mask mask) {
    if (tracks(reg)) (*this)[reg].assign(value, mask);
  }

  /// Marks the value as unknown, and keeps it as its own stand-in.
  void forget(int reg, Mask mask, bool scattered);

 private:
  const std::vector<std::uint64_t>& addresses_;
  std::vector<int> slots_;
  std::vector<Register> storage_;
  std::array<Register, static_cast<int>(ptx::Special::Other) + 1> specials_;
  std::array<Register, 4> scratch_;
};

}  // namespace gpuadvise::warp
