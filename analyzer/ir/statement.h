#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ir/instruction.h"

// PTX instructions as they are written.
namespace gpuadvise::ir {

struct Row;

/// One register, number or name among an instruction's operands.
struct Item {
  Operand operand;  // with any `+ offset` in its value
  Type literalType = kS64;
  bool negated = false;
  bool isPart = false;  // of a register: `%v.x`
};

/// The items of one operand: alone, in braces, or in brackets. Those joined by `|` are one operand.
struct Group {
  bool isAddress = false;
  int first = 0;
  int count = 0;
};

/// An opcode with its modifiers and the shape of its operands, and the row of the table that gives its meaning.
struct Form {
  std::vector<std::string> words;  // the opcode, then its modifiers
  std::string shape;               // an `x` for each item, with the punctuation: "x|x{xx}[x]"
  std::vector<Group> groups;
  std::vector<Type> types;
  const Row* row = nullptr;      // null where the table does not list it
  const Row* sibling = nullptr;  // the first row with this opcode

  const std::string& opcode() const { return words[0]; }
  std::string mnemonic() const;
  bool has(std::string_view modifier) const;
  Type type(std::size_t index = 0) const { return index < types.size() ? types[index] : Type{}; }
};

struct Statement {
  int form = 0;  // index into Module::forms
  Item guard;
  llvm::SmallVector<Item, 3> items;
  llvm::SmallVector<int, 1> targets;  // of a branch, as indices of statements
  std::string callee;
  int returned = 0;  // how many of a call's items are its results
  int position = -1;
  bool forbidsUnrolling = false;  // the first branch after `.pragma "nounroll"`
};

std::optional<Type> parseType(std::string_view modifier);
std::optional<StateSpace> parseSpace(std::string_view modifier);

/// How many values of half the width the type holds side by side: 2 for `f16x2`, else 1.
inline int partsOf(std::string_view typeName) { return typeName.ends_with("16x2") ? 2 : 1; }

}  // namespace gpuadvise::ir
