#include <llvm/ADT/STLExtras.h>

#include <map>

#include "analyzer/ir/passes.h"

namespace gpuadvise::ir {
namespace {

using Kind = Operand::Kind;

// A tree of calls doubles with each level. Beyond these, a call stays one.
constexpr std::size_t kMostInlinedStatements = 50000;
constexpr std::size_t kDeepestCall = 32;

class Inliner {
 public:
  explicit Inliner(const Module& module) : module_(module) {
    for (const Function& function : module.functions) {
      if (!function.isKernel) functions_[function.name] = &function;
    }
  }

  Code run(const Function& kernel) {
    // Nothing may jump to the first block.
    out_.push_back({.op = Op::Jump, .targets = {1}});
    expand(kernel, {}, -1);
    out_.push_back({.op = Op::Exit});
    return std::move(code_);
  }

 private:
  /// The program's number for each call parameter of a function.
  using Slots = std::map<int, int>;

  /// The register that stands for a part of a call parameter.
  struct Passed {
    int reg = 0;
    int bits = 0;
  };

  int next() const { return static_cast<int>(out_.size()); }

  void expand(const Function& function, Slots slots, int callPosition) {
    stack_.push_back(&function);
    const int firstRegister = static_cast<int>(code_.registerBits.size());
    llvm::append_range(code_.registerBits, function.registerBits);
    std::vector<int> placed;
    std::vector<int> jumps;
    for (Statement statement : function.statements) {
      placed.push_back(next());
      renumber(statement.guard.operand, firstRegister, slots);
      for (Item& item : statement.items) renumber(item.operand, firstRegister, slots);
      if (callPosition >= 0 && !hasUserLine(statement.position)) statement.position = callPosition;
      if (lower(std::move(statement), function, static_cast<int>(placed.size()))) jumps.push_back(next() - 1);
    }
    placed.push_back(next());
    for (const int jump : jumps) {
      for (int& target : out_[jump].targets) target = placed[target];
    }
    stack_.pop_back();
  }

  void renumber(Operand& operand, int firstRegister, Slots& slots) {
    if (operand.isRegister()) operand.index += firstRegister;
    if (operand.kind == Kind::CallParameter) operand.index = slots.try_emplace(operand.index, slots_++).first->second;
  }

  bool hasUserLine(int position) const {
    for (; position >= 0; position = module_.positions[position].inlinedAt) {
      if (module_.isInUserCode(position)) return true;
    }
    return false;
  }

  /// Returns whether the last instruction has targets, which are still indices of statements.
  bool lower(Statement statement, const Function& function, int nextStatement) {
    const int begin = next();
    Lowering(module_.forms[statement.form], statement, code_).run();
    if (next() == begin || (!out_.back().endsBlock() && out_.back().op != Op::Call)) {
      passParameters(begin);
      return false;
    }
    const Op op = out_.back().op;
    if (op == Op::Switch) out_.back().sources.resize(1, Operand::unknown());
    if (op == Op::Jump && statement.targets.empty()) statement.targets = {static_cast<int>(function.statements.size())};
    if (!statement.guard.operand.exists()) {
      if (op == Op::Call) call(statement);
      if (op != Op::Jump && op != Op::Switch) return false;
      out_.back().targets.assign(statement.targets);
      if (function.isKernel && llvm::equal(statement.targets, std::array{std::ssize(function.statements)}) &&
          op == Op::Jump) {
        out_.back().op = Op::Exit;
        out_.back().targets.clear();
      }
      return true;
    }
    const Item guard = std::exchange(statement.guard, {});
    Instruction branch{.op = Op::Branch,
                       .isPrincipal = true,
                       .forbidsUnrolling = statement.forbidsUnrolling,
                       .sources = {guard.operand},
                       .cost = out_.back().cost,
                       .position = statement.position};
    const auto setTargets = [&](int holds, int fails) {
      out_[begin].targets = {guard.negated ? fails : holds, guard.negated ? holds : fails};
    };
    out_.resize(begin);
    out_.push_back(std::move(branch));
    if (op == Op::Jump) {
      setTargets(statement.targets[0], nextStatement);
      return true;
    }
    const bool jumps = lower(std::move(statement), function, nextStatement);
    setTargets(begin + 1, next());
    return jumps;
  }

  /// Turns a load or store of a call parameter into copies.
  void passParameters(int at) {
    while (at < next() && out_[at].address.kind != Kind::CallParameter) ++at;
    if (at == next() || (out_[at].op != Op::Load && out_[at].op != Op::Store)) return;
    const Instruction access = out_[at];
    const bool loads = access.op == Op::Load;
    std::vector<Instruction> copies;
    for (std::size_t part = 0; part < (loads ? access.results.size() : access.sources.size()); ++part) {
      const int bits = access.type.bits;
      Passed& passed = passed_[{access.address.index, access.offset + part * bits / 8}];
      Instruction& copy =
          copies.emplace_back(Instruction{.op = Op::Copy, .type = access.type, .position = access.position});
      if (loads) {
        copy.op = passed.bits > bits ? Op::Resize : Op::Copy;
        copy.type = kB32.withBits(bits);
        copy.sourceType = kB32.withBits(passed.bits);
        copy.sources = {passed.bits < bits ? Operand::unknown() : Operand::ofRegister(passed.reg)};
        copy.results = {access.results[part]};
      } else {
        if (passed.bits == 0) passed = {code_.addRegister(bits), bits};
        passed.bits = std::min(passed.bits, bits);
        copy.sources = {access.guard.exists() ? Operand::unknown() : access.sources[part]};
        copy.results = {passed.reg};
      }
    }
    out_.insert(out_.erase(out_.begin() + at), copies.begin(), copies.end());
  }

  void call(const Statement& statement) {
    const Function* callee = functions_.lookup(statement.callee);
    if (callee == nullptr || llvm::is_contained(stack_, callee) || stack_.size() > kDeepestCall ||
        inlined_ + callee->statements.size() > kMostInlinedStatements) {
      leaveCall(statement);
      return;
    }
    inlined_ += callee->statements.size() + 1;
    out_.pop_back();
    Slots slots;
    for (int at = 0; at < std::ssize(statement.items); ++at) {
      const bool isResult = at < statement.returned;
      const std::vector<int>& formals = isResult ? callee->returns : callee->parameters;
      const int place = isResult ? at : at - statement.returned;
      const Operand& actual = statement.items[at].operand;
      if (place < std::ssize(formals) && actual.kind == Kind::CallParameter) slots[formals[place]] = actual.index;
      if (isResult) forget(actual, statement.position);
    }
    expand(*callee, std::move(slots), statement.position);
  }

  void leaveCall(const Statement& statement) {
    out_.back().sources.clear();
    if (isSystemCall(statement.callee)) out_.back().op = Op::SystemCall;
    if (statement.callee == "__assertfail") out_.back().op = Op::Trap;
    for (int at = 0; at < statement.returned; ++at) forget(statement.items[at].operand, statement.position);
  }

  /// Hand-written PTX may return a value in a register.
  void forget(const Operand& result, int position) {
    if (result.isRegister())
      out_.push_back(
          {.op = Op::Copy, .sources = {Operand::unknown()}, .results = {result.index}, .position = position});
  }

  const Module& module_;
  llvm::StringMap<const Function*> functions_;
  Code code_;
  std::vector<Instruction>& out_ = code_.instructions;
  std::vector<const Function*> stack_;
  std::size_t inlined_ = 0;
  int slots_ = 0;
  std::map<std::pair<int, std::uint64_t>, Passed> passed_;  // by slot and offset
};

}  // namespace

Code inlineCalls(const Module& module, const Function& kernel) { return Inliner(module).run(kernel); }

}  // namespace gpuadvise::ir
