#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

/// The blocks that set one of PTX's registers, and those that read it before they do.
struct Mentions {
  llvm::SmallVector<int, 1> setting;
  llvm::SmallVector<int, 1> reading;
};

class SsaBuilder {
 public:
  SsaBuilder(FlowGraph& graph, std::span<const std::uint8_t> registerBits, Program& program)
      : graph_(graph),
        registerBits_(registerBits),
        program_(program),
        blocks_(program.blocks),
        phis_(blocks_.size()),
        current_(registerBits.size()) {}

  void run() {
    placePhis();
    rename();
    removeIdlePhis();
    for (int index = 0; index < std::ssize(blocks_); ++index) moveIntoProgram(index);
  }

 private:
  struct Phi {
    int variable = 0;
    Instruction instruction;
  };

  std::vector<Mentions> findMentions() {
    std::vector<Mentions> all(registerBits_.size());
    for (int block = 0; block < std::ssize(blocks_); ++block) {
      const auto isLast = [&](const auto& list) { return !list.empty() && list.back() == block; };
      for (const Instruction& instruction : graph_.instructionsOf(block)) {
        instruction.forEachRegisterRead([&](int reg) {
          if (!isLast(all[reg].setting) && !isLast(all[reg].reading)) all[reg].reading.push_back(block);
        });
        for (const int reg : instruction.results) {
          if (!isLast(all[reg].setting)) all[reg].setting.push_back(block);
        }
      }
    }
    return all;
  }

  std::vector<int> liveIn(const Mentions& mentions) const {
    std::vector<int> live(mentions.reading.begin(), mentions.reading.end());
    llvm::DenseSet<int> seen(live.begin(), live.end());
    seen.insert_range(mentions.setting);
    for (std::size_t at = 0; at < live.size(); ++at) {
      for (const int before : blocks_[live[at]].predecessors) {
        if (seen.insert(before).second) live.push_back(before);
      }
    }
    return live;
  }

  void placePhis() {
    for (const auto& [variable, mentions] : llvm::enumerate(findMentions())) {
      const auto followsTheOnlySetting = [&](int block) {
        return mentions.setting.size() == 1 && block != mentions.setting[0] &&
               program_.dominates(mentions.setting[0], block);
      };
      if (mentions.setting.empty() || llvm::all_of(mentions.reading, followsTheOnlySetting)) continue;
      for (const int block : graph_.meetingPoints(mentions.setting, liveIn(mentions))) {
        Instruction phi{.op = Op::Phi,
                        .type = kB32.withBits(registerBits_[variable]),
                        .position = graph_.instructionsOf(block)[0].position};
        phi.sources.resize(blocks_[block].predecessors.size());
        phi.results = {newRegister(static_cast<int>(variable))};
        phis_[block].push_back({static_cast<int>(variable), std::move(phi)});
      }
    }
  }

  int newRegister(int variable) {
    program_.registers.push_back({.bits = registerBits_[variable]});
    return static_cast<int>(program_.registers.size()) - 1;
  }

  void set(int variable, const Operand& value) {
    undo_.emplace_back(variable, std::exchange(current_[variable], value));
  }

  void renameIn(int block) {
    for (const Phi& phi : phis_[block]) set(phi.variable, Operand::ofRegister(phi.instruction.results[0]));
    for (Instruction& instruction : graph_.instructionsOf(block)) {
      instruction.forEachOperand([&](Operand& operand) {
        if (operand.isRegister())
          operand = current_[operand.index].exists() ? current_[operand.index] : Operand::unknown();
      });
      const std::optional<Operand> same = instruction.op == Op::Copy ? instruction.sources[0]
                                          : instruction.isPure()     ? fold(instruction)
                                                                     : std::nullopt;
      for (int& result : instruction.results) {
        const int variable = std::exchange(result, newRegister(result));
        set(variable, same.value_or(Operand::ofRegister(result)));
      }
    }
    for (const int successor : blocks_[block].successors) {
      const std::vector<int>& ways = blocks_[successor].predecessors;
      for (Phi& phi : phis_[successor])
        phi.instruction.sources[llvm::lower_bound(ways, block) - ways.begin()] = current_[phi.variable];
    }
  }

  /// Walks the dominator tree, and takes back a block's values when it leaves it.
  void rename() {
    std::vector<std::vector<int>> children(blocks_.size());
    for (int block = static_cast<int>(blocks_.size()) - 1; block > 0; --block)
      children[blocks_[block].dominator].push_back(block);
    for (std::vector<std::pair<int, std::size_t>> waiting{{0, 0}}; !waiting.empty();) {
      const auto [block, depth] = waiting.back();
      waiting.pop_back();
      for (; undo_.size() > depth; undo_.pop_back()) current_[undo_.back().first] = undo_.back().second;
      renameIn(block);
      for (const int child : children[block]) waiting.emplace_back(child, undo_.size());
    }
  }

  void resolve(Operand& operand) const {
    while (operand.isRegister() && replacements_.contains(operand.index)) operand = replacements_.at(operand.index);
  }

  /// Once copies are seen through, every way into a phi may bring the same value.
  void removeIdlePhis() {
    const auto isIdle = [&](Phi& phi) {
      auto& sources = phi.instruction.sources;
      const Operand itself = Operand::ofRegister(phi.instruction.results[0]);
      for (Operand& source : sources) resolve(source);
      const bool idle = sources[0].exists() && sources[0] != itself && llvm::all_of(sources, [&](const Operand& each) {
                          return each == sources[0] || each == itself;
                        });
      if (idle) replacements_[itself.index] = sources[0];
      return idle;
    };
    for (bool changed = true; std::exchange(changed, false);) {
      for (std::vector<Phi>& phis : phis_) changed |= std::erase_if(phis, isIdle) > 0;
    }
  }

  void moveIntoProgram(int index) {
    std::vector<Instruction>& all = program_.instructions;
    const auto add = [&](Instruction& instruction) {
      instruction.forEachOperand([&](Operand& operand) { resolve(operand); });
      for (const int result : instruction.results) program_.registers[result].definition = static_cast<int>(all.size());
      all.push_back(std::move(instruction));
    };
    Block& block = blocks_[index];
    block.begin = static_cast<int>(all.size());
    for (Phi& phi : phis_[index]) add(phi.instruction);
    block.body = static_cast<int>(all.size());
    for (Instruction& instruction : std::exchange(graph_.instructionsOf(index), {})) add(instruction);
    block.end = static_cast<int>(all.size());
    program_.blockOf.resize(all.size(), index);
  }

  FlowGraph& graph_;
  std::span<const std::uint8_t> registerBits_;
  Program& program_;
  std::vector<Block>& blocks_;
  std::vector<std::vector<Phi>> phis_;
  std::vector<Operand> current_;  // for each of PTX's registers
  std::vector<std::pair<int, Operand>> undo_;
  llvm::DenseMap<int, Operand> replacements_;
};

}  // namespace

void buildSsa(FlowGraph& graph, std::span<const std::uint8_t> registerBits, Program& program) {
  SsaBuilder(graph, registerBits, program).run();
}

}  // namespace gpuadvise::ir
