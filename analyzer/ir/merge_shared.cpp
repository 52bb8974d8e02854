#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "analyzer/ir/passes.h"

// ptxas joins adjacent shared accesses into one wider access where it can prove the alignment, also across the copies
// of a loop that it unrolls, and narrows a vector load to the part that is used.
namespace gpuadvise::ir {
namespace {

constexpr int kWidest = 16;

/// A value's remainder by a power of two, up to the widest access.
struct Residue {
  unsigned modulus = 0;  // 0: no definition has been seen yet
  unsigned remainder = 0;

  bool operator==(const Residue&) const = default;
};

constexpr Residue kAnything{1, 0};

Residue makeResidue(unsigned modulus, std::uint64_t remainder) {
  modulus = std::min<unsigned>(modulus, kWidest);
  return {modulus, static_cast<unsigned>(remainder) & (modulus - 1)};
}

unsigned lowestBit(unsigned value) { return 1U << std::countr_zero(value | kWidest); }

Residue sum(Residue a, Residue b) { return makeResidue(std::min(a.modulus, b.modulus), a.remainder + b.remainder); }

Residue product(Residue a, Residue b) {
  const unsigned modulus =
      std::min({a.modulus * b.modulus, a.modulus * lowestBit(b.remainder), b.modulus * lowestBit(a.remainder)});
  return makeResidue(modulus, std::uint64_t{a.remainder} * b.remainder);
}

Residue either(Residue a, Residue b) {
  if (a.modulus == 0 || b.modulus == 0) return a.modulus == 0 ? b : a;
  return makeResidue(std::min({a.modulus, b.modulus, lowestBit(a.remainder - b.remainder)}), a.remainder);
}

/// By how much an operand moves in each iteration of a loop, where that is a constant.
std::optional<std::int64_t> stepOf(const Program& program, const Loop& loop, const Operand& operand, int depth = 0) {
  constexpr int kDeepest = 8;
  if (!operand.isRegister()) return 0;
  const int at = program.registers[operand.index].definition;
  if (!loop.contains(program.blockOf[at])) return 0;
  if (const auto found = std::ranges::find(loop.inductions, operand.index); found != loop.inductions.end()) {
    const auto& addends = loop.steps[found - loop.inductions.begin()];
    if (addends.size() != 1 || !addends[0].operand.isImmediate() || addends[0].subtracts) return std::nullopt;
    return addends[0].operand.value;
  }
  const Instruction& source = program.instructions[at];
  if (depth == kDeepest || !source.isPure()) return std::nullopt;
  llvm::SmallVector<std::uint64_t, 3> steps;
  for (const Operand& each : source.sources) {
    const std::optional<std::int64_t> step = stepOf(program, loop, each, depth + 1);
    if (!step) return std::nullopt;
    steps.push_back(*step);
  }
  if (std::ranges::all_of(steps, std::logical_not())) return 0;
  if (source.op == Op::Resize) return steps[0];
  if (source.op == Op::Add) return steps[0] + steps[1];
  if (source.op == Op::Mul && source.sources[1].isImmediate()) return steps[0] * source.sources[1].value;
  if (source.op == Op::Shl && source.sources[1].isImmediate()) return steps[0] << (source.sources[1].value & 63);
  return std::nullopt;
}

/// In a loop that is unrolled, this is the alignment in the first copy of its body.
class Alignment {
 public:
  Alignment(const Program& program, bool unrolls) : registers_(program.registers.size()) {
    for (const Loop& loop : program.loops) {
      for (const int reg : loop.inductions) {
        const std::optional<std::int64_t> step = stepOf(program, loop, Operand::ofRegister(reg));
        if (unrolls && loop.copies > 1 && step)
          strides_[reg] = loop.vanishes ? 0 : static_cast<unsigned>(*step) * loop.copies;
        if (loop.vanishes) followed_.insert(reg);
      }
    }
    layOut(program);
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Instruction& instruction : program.instructions) {
        const Residue found = resultOf(instruction);
        for (const int result : instruction.results) {
          const Residue joined = either(registers_[result], found);
          changed |= std::exchange(registers_[result], joined) != joined;
        }
      }
    }
  }

  Residue of(const Instruction& access) const { return sum(of(access.address), makeResidue(kWidest, access.offset)); }

  Residue of(const Operand& operand) const {
    const Residue offset = makeResidue(kWidest, operand.value);
    if (operand.isImmediate()) return offset;
    if (operand.isRegister()) return registers_[operand.index].modulus == 0 ? kAnything : registers_[operand.index];
    const auto placed = offsets_.find(operand.index);
    if (operand.kind != Operand::Kind::Variable || placed == offsets_.end()) return kAnything;
    return sum(makeResidue(kWidest, placed->second), offset);
  }

 private:
  // ptxas knows where each array lies, so an array's declared alignment is only a lower bound.
  void layOut(const Program& program) {
    const std::vector<Variable>& variables = program.module->variables;
    for (const int index : program.variables) {
      if (variables[index].space == StateSpace::Shared) offsets_[index] = 0;
    }
    std::int64_t next = 0;
    for (auto& [index, offset] : offsets_) {
      const Variable& variable = variables[index];
      if (variable.isExtern) continue;
      offset = (next + variable.alignment - 1) / variable.alignment * variable.alignment;
      next = offset + variable.bytes;
    }
  }

  Residue resultOf(const Instruction& instruction) const {
    if (instruction.op == Op::Phi) {
      Residue joined;
      const auto stride = strides_.find(instruction.results[0]);
      for (const Operand& source : llvm::drop_end(instruction.sources, stride != strides_.end() ? 1 : 0))
        joined = either(joined, source.isRegister() ? registers_[source.index] : of(source));
      if (joined.modulus == 0 || followed_.contains(instruction.results[0])) return joined;
      // Of a value that a loop carries, ptxas only keeps how many low bits are zero.
      const unsigned moving = joined.remainder | (stride != strides_.end() ? stride->second : 0);
      return makeResidue(std::min(joined.modulus, lowestBit(moving)), 0);
    }
    const auto in = [&](int at) { return of(instruction.sources[at]); };
    const auto zeros = [&](int at) { return std::min(in(at).modulus, lowestBit(in(at).remainder)); };
    switch (instruction.op) {
      case Op::Resize: return in(0);
      case Op::Add: return sum(in(0), in(1));
      case Op::Sub: return sum(in(0), product(in(1), makeResidue(kWidest, -1)));
      case Op::Mul: return product(in(0), in(1));
      case Op::Select: return either(in(0), in(1));
      case Op::And: return makeResidue(std::max(zeros(0), zeros(1)), 0);
      case Op::Or: return makeResidue(std::min(in(0).modulus, in(1).modulus), in(0).remainder | in(1).remainder);
      case Op::Xor: return makeResidue(std::min(in(0).modulus, in(1).modulus), in(0).remainder ^ in(1).remainder);
      case Op::Shl:
        if (!instruction.sources[1].isImmediate()) return makeResidue(zeros(0), 0);
        return product(in(0), makeResidue(kWidest, 1U << std::clamp<std::int64_t>(instruction.sources[1].value, 0, 8)));
      default: return kAnything;
    }
  }

  std::vector<Residue> registers_;
  std::map<int, std::int64_t> offsets_;
  std::set<int> followed_;           // the inductions of loops that vanish
  std::map<int, unsigned> strides_;  // of inductions, over all copies
};

bool isPlain(const Instruction& access) {
  return access.space == StateSpace::Shared && !access.access.isVolatile && !access.access.asynchronous &&
         !access.guard.exists() && !access.access.isMatrix() && (access.op == Op::Load || access.op == Op::Store);
}

/// Accesses of one width from one base, by offset.
using Neighbours = std::map<std::int64_t, Instruction*>;

// Bytes never merge, and halves only in stores.
void mergeGroup(const Neighbours& group, const Alignment& alignment) {
  const Instruction& any = *group.begin()->second;
  const int bytes = any.access.bytes;
  const bool loads = any.op == Op::Load;
  if (bytes < (loads ? 4 : 2)) return;
  for (int width = std::min(kWidest, 4 * bytes); width > bytes; width /= 2) {
    for (const auto& [offset, first] : group) {
      const Residue start = alignment.of(*first);
      if (std::cmp_less(start.modulus, width)) continue;
      const std::int64_t window = offset - start.remainder % width;
      std::vector<Instruction*> parts;
      for (int place = 0; place < width; place += bytes) {
        const auto part = group.find(window + place);
        if (part == group.end() || part->second->access.mergedAway || part->second->access.issuedBytes > 0) continue;
        parts.push_back(part->second);
      }
      // A load may take a fourth word that nothing uses.
      const int needed = loads && width == 4 * bytes ? 3 : width / bytes;
      if (std::ssize(parts) < needed || parts.front() != first) continue;
      first->access.issuedBytes = width;
      for (Instruction* part : llvm::drop_begin(parts)) {
        part->access.mergedAway = true;
        part->cost.pipes = {};
      }
    }
  }
}

/// A load that walks along an array is widened over the copies of its loop.
void mergeIterations(Program& program) {
  std::optional<Alignment> alignment;
  for (const Loop& loop : program.loops) {
    if (loop.copies == 1 || loop.writesShared || loop.synchronises) continue;
    for (int at = program.blocks[loop.header].body; at < program.blocks[loop.header].end; ++at) {
      Instruction& load = program.instructions[at];
      const int bytes = std::max(load.access.bytes, load.access.issuedBytes);
      if (!isPlain(load) || load.access.mergedAway || load.access.bytes < 4 ||
          stepOf(program, loop, load.address) != bytes)
        continue;
      if (!alignment) alignment.emplace(program, true);
      const Residue start = alignment->of(load);
      const int width = static_cast<int>(std::min(start.modulus, lowestBit(start.remainder | bytes * loop.copies)));
      if (width <= bytes) continue;
      load.access.issuedBytes = width;
      load.access.joinedIterations = width / bytes;
      load.cost.pipes.other /= load.access.joinedIterations;
    }
  }
}

void narrow(const Program& program, Instruction& load) {
  const int parts = static_cast<int>(load.results.size());
  int first = parts;
  int last = 0;
  for (int part = 0; part < parts; ++part) {
    if (!program.isRead(load.results[part])) continue;
    first = std::min(first, part);
    last = part;
  }
  const int kept = 1 << std::bit_width(static_cast<unsigned>(first ^ last));  // the aligned piece that holds both
  if (first <= last && kept < parts) load.access.issuedBytes = load.access.bytes / parts * kept;
}

}  // namespace

void mergeSharedAccesses(Program& program) {
  const Alignment alignment(program, false);
  for (const Block& block : program.blocks) {
    using Key = std::tuple<Operand::Kind, int, int>;
    std::map<Key, Neighbours> loads;
    std::map<Key, Neighbours> stores;
    const auto close = [&](std::map<Key, Neighbours>& groups, auto&& isAffected) {
      std::erase_if(groups, [&](const auto& entry) {
        if (isAffected(entry.first)) mergeGroup(entry.second, alignment);
        return isAffected(entry.first);
      });
    };
    const auto all = [](const Key&) { return true; };
    for (int at = block.begin; at < block.end; ++at) {
      Instruction& access = program.instructions[at];
      const bool plain = isPlain(access);
      if (plain && access.op == Op::Load) narrow(program, access);
      const Operand base = reduceAddress(program, access);
      if (plain && base.value > -(1 << 24) && base.value < (1 << 24)) {
        // Another base may be the same memory, so nothing moves across it.
        const Key key{base.kind, base.index, access.access.bytes};
        const auto others = [&](const Key& other) { return other != key; };
        close(access.op == Op::Store ? loads : stores, others);
        (access.op == Op::Load ? loads : stores)[key].try_emplace(base.value, &access);
      } else if ((access.isAccess() && access.space == StateSpace::Shared) || access.ordersMemory()) {
        close(loads, all);
        close(stores, all);
      }
    }
    close(loads, all);
    close(stores, all);
  }
  mergeIterations(program);
}

}  // namespace gpuadvise::ir
