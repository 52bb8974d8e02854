#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analyzer/ir/module.h"

namespace gpuadvise::ir {

/// What a register's value may depend on, as a set of bits.
using Dependence = std::uint16_t;
constexpr Dependence onThread(int dimension) { return 1U << dimension; }
constexpr Dependence onBlock(int dimension) { return 8U << dimension; }
constexpr Dependence kOnThread = 7;
constexpr Dependence kOnBlock = 56;
constexpr Dependence kOnBlockSize = 1U << 6;
constexpr Dependence kOnGridSize = 1U << 7;
constexpr Dependence kOnParameter = 1U << 8;
constexpr Dependence kOnData = 1U << 9;
constexpr Dependence kOnGlobalData = 1U << 10;  // these three say which data
constexpr Dependence kOnAtomic = 1U << 11;
constexpr Dependence kOnVolatile = 1U << 12;

/// Blocks are in execution order: every edge goes forward, but for those back to a loop's header.
struct Block {
  int begin = 0;  // instructions: phis, then from `body` the others, and last the one that ends it
  int body = 0;
  int end = 0;
  std::vector<int> successors;
  std::vector<int> predecessors;  // ascending, each once
  int loop = -1;                  // the innermost one
  int dominator = 0;
  int join = 0;                // where the ways out of its branch meet again
  int rareSuccessor = -1;      // a failed assertion, or the slow path of a math function
  int pipelineSuccessor = -1;  // the way that goes on with a pipeline's loop, where the other only skips or leaves it
  bool deadEnd = false;        // it can only reach a trap
  bool rare = false;           // only a rare successor leads to it
  bool meetsOthers = false;    // a barrier or an access to shared memory lies ahead of its start
  std::vector<int> evaluated;  // the instructions from `body` on that a run needs
  int steps = 0;               // how many PTX instructions those stand for
};

/// A comparison whose operands move by a fixed step in each iteration.
struct AffineTest {
  int instruction = 0;
  bool exits = false;
};

/// A part of a step, that the loop does not change.
struct Addend {
  Operand operand;
  bool subtracts = false;
};

struct Loop {
  int header = 0;
  int last = 0;  // its blocks are header to last
  int parent = -1;
  bool innermost = true;
  bool hasBarrier = false;
  bool hasGlobalLoad = false;
  bool writesShared = false;
  bool countsArrivals = false;
  bool isPipelined = false;     // it has such an instruction, and does not spin
  bool spins = false;           // it only asks one mbarrier, again and again
  bool synchronises = false;    // a barrier, fence or atomic, through which other threads may be heard from
  bool carriesOthers = false;   // something besides the inductions steers it from one iteration to the next
  int copies = 1;               // of its body, once ptxas has unrolled it
  bool vanishes = false;        // those are all its iterations
  std::vector<int> inductions;  // phis that move by a fixed step
  std::vector<llvm::SmallVector<Addend, 1>> steps;  // for each of them
  std::vector<AffineTest> tests;
  std::vector<int> liveOut;  // registers whose value after it shows which iteration was the last

  bool contains(int block) const { return block >= header && block <= last; }
};

/// How the kernel uses one scalar of a parameter or a device variable.
struct InputUse {
  int variable = 0;
  int offset = 0;
  int bytes = 0;
  bool isFloat = false;
  bool isPointer = false;
  bool steers = false;      // it feeds an address or a branch
  bool multiplied = false;  // by something other than a constant, as a row length is
  bool onlyTested = false;  // for equality with constants, as a flag is
};

/// What is known of a register without running the kernel. One instruction sets it.
struct RegisterFacts {
  int definition = 0;
  std::uint8_t bits = 0;
  Dependence dependence = 0;
  bool steers = false;      // it feeds an address or a branch
  bool isFollowed = false;  // a run computes it: it steers, or a barrier or a store to shared memory takes it
  bool outlivesLoop = false;
  int slot = 0;          // where a run keeps it; 0 unless it is followed
  int incomingSlot = 0;  // for the phi of a loop: where the next iteration's value waits. Otherwise its own slot
  llvm::SmallVector<int, 2> users;
};

/// One kernel in SSA form, with its calls inlined. A copy or a constant stays for its cost and its line, but what
/// would read it reads its source.
struct Program {
  const Module* module = nullptr;
  const Function* kernel = nullptr;
  std::vector<Instruction> instructions;
  std::vector<int> blockOf;  // for each instruction
  std::vector<Block> blocks;
  std::vector<Loop> loops;
  std::vector<RegisterFacts> registers;

  std::vector<InputUse> inputs;
  std::vector<int> variables;  // those that it names
  int slotCount = 1;
  bool isPipelined = false;     // it has such an instruction
  bool reachesCluster = false;  // it has a cluster barrier, without which blocks cannot use each other's memory
  Dependence specialsRead = 0;
  bool steersThroughShared =
      false;  // it is steered by loads from shared memory, and stores values there that a run can know

  Dependence dependenceOf(const Operand& operand) const;
  bool dominates(int block, int other) const;
  bool has(Op op) const;
  bool isRead(int reg) const;
  bool isResultRead(const Instruction& instruction) const;
  int loopOf(int instruction) const { return blocks[blockOf[instruction]].loop; }
  Location locationOf(int instruction) const { return module->userLocation(instructions[instruction].position); }
  const Instruction& terminatorOf(int block) const { return instructions[blocks[block].end - 1]; }
  bool onlyExits(int block) const { return instructions[blocks[block].begin].op == Op::Exit; }

  std::span<const Instruction> phisOf(int block) const {
    return std::span(instructions).subspan(blocks[block].begin, blocks[block].body - blocks[block].begin);
  }

  /// Null unless the operand is a register.
  const Instruction* definitionOf(const Operand& operand) const {
    return operand.isRegister() ? &instructions[registers[operand.index].definition] : nullptr;
  }
};

/// A value as a base and a constant, seen through conversions of space and additions of constants.
Operand reduceAddress(const Program& program, Operand address);

/// Likewise for the address of an access.
Operand reduceAddress(const Program& program, const Instruction& access);

/// The most 32-bit registers that hold a value at one time.
int peakLiveRegisters(const Program& program);

/// The program as text, for people and tests.
std::string dump(const Program& program);

/// `module` must outlive the result.
Program buildProgram(const Module& module, const Function& kernel);

}  // namespace gpuadvise::ir
