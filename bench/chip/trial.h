#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/ir/meanings/table.h"

// Every form that the table of meanings computes, as something that a card and the machine can both run.
namespace gpuadvise::chip {

/// One operand, as it is held in a register.
struct Column {
  char letter = 'T';  // of the row's signature
  ir::Type type;
  bool isPair = false;  // of halves
  int bits = 0;         // of the register

  ir::Type element() const { return isPair ? type.withBits(16) : type; }
};

/// What a lane does about an instruction that crosses lanes.
enum class Role : std::uint8_t { TakesPart, Exits, Skips };

struct Trial {
  std::string name;  // "add.u32 T=TT"
  ir::Form form;
  std::vector<Column> sources;
  std::vector<Column> results;
  int cases = 0;  // a lane runs each

  int constant = 0;           // what an `i` in the signature stands for
  bool carries = false;       // the last source and the last result are the carry flag
  bool crossesLanes = false;  // the last source is each lane's Role
  bool isGuarded = false;     // lanes skip it by a guard, and not by a branch
};

/// By column, then by case.
using Values = std::vector<std::vector<std::uint64_t>>;

/// One or more for each form of each row that has a signature.
std::vector<Trial> allTrials();

/// Edge values and random ones, the same on every platform. Above its register's width, a value holds noise.
Values inputsOf(const Trial& trial);

}  // namespace gpuadvise::chip
