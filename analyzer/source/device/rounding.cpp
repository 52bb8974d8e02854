#include "analyzer/source/device/rounding.h"

#include <llvm/Support/Regex.h>

#include <utility>

#include "analyzer/source/host/call_graph.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

bool roundsToWhole(const Unit& unit, const Stmt& node) {
  if (const auto* conversion = dyn_cast<CastExpr>(&node)) return conversion->getCastKind() == CK_FloatingToIntegral;
  if (const auto* compound = dyn_cast<CompoundAssignOperator>(&node))
    return compound->getType()->isIntegerType() && compound->getComputationResultType()->isRealFloatingType();
  const auto* call = dyn_cast<CallExpr>(&node);
  if (call == nullptr || call->getDirectCallee() == nullptr || unit.isUserCode(call->getDirectCallee()->getLocation()))
    return false;
  static const llvm::Regex kRounds("^((floor|ceil|trunc|l*round|l*rint|nearbyint)f?|__(float|double)2u?(int|ll)_r.)$");
  return kRounds.match(identifierOf(call->getDirectCallee()));
}

class Flow {
 public:
  Flow(const Unit& unit, const FunctionDecl& kernel) : unit_(unit), functions_{&kernel} {
    // Reading one adds those that it calls.
    for (std::size_t next = 0; next < functions_.size();) read(*functions_[next++]);
  }

  std::set<const Stmt*> feeding() && {
    std::set<const Stmt*> found;
    while (!waiting_.empty()) {
      const Stmt* root = waiting_.pop_back_val();
      walk(root, [&](const Stmt& node) {
        const auto* value = dyn_cast<clang::Expr>(&node);
        const bool isWhole = value != nullptr && !value->getType().isNull() && value->getType()->isIntegerType();
        if ((isWhole && &node != root) || !found.insert(&node).second) return false;
        if (const auto* name = dyn_cast<DeclRefExpr>(&node)) follow(name->getDecl());
        if (const auto* call = dyn_cast<CallExpr>(&node)) follow(definitionOf(call->getDirectCallee()));
        return true;
      });
    }
    return found;
  }

 private:
  void follow(const Decl* holder) {
    if (holder != nullptr) llvm::append_range(waiting_, std::exchange(values_[holder], {}));
  }

  void read(const FunctionDecl& function) {
    walk(function.getBody(), [&](const Stmt& node) {
      if (roundsToWhole(unit_, node)) waiting_.push_back(&node);
      if (const clang::Expr* target = assignedBy(node)) values_[holderOf(target)].push_back(&node);
      if (isa<ReturnStmt>(node)) values_[&function].push_back(&node);
      if (const auto* declarations = dyn_cast<DeclStmt>(&node)) {
        for (const Decl* declared : declarations->decls()) {
          if (const auto* variable = dyn_cast<VarDecl>(declared)) values_[variable].push_back(variable->getInit());
        }
      }
      if (const auto* call = dyn_cast<CallExpr>(&node)) readCall(*call);
      return true;
    });
  }

  void readCall(const CallExpr& call) {
    const FunctionDecl* callee = definitionOf(call.getDirectCallee());
    if (callee == nullptr || !unit_.isUserCode(callee->getLocation())) return;
    if (!llvm::is_contained(functions_, callee)) functions_.push_back(callee);
    const llvm::ArrayRef<const clang::Expr*> arguments(call.getArgs(), call.getNumArgs());
    for (const auto [parameter, argument] :
         llvm::zip(callee->parameters(), arguments.take_back(callee->getNumParams())))
      values_[parameter].push_back(argument);
  }

  const Unit& unit_;
  std::vector<const FunctionDecl*> functions_;
  std::map<const Decl*, std::vector<const Stmt*>> values_;  // what a variable is given, or a function returns
  llvm::SmallVector<const Stmt*> waiting_;
};

}  // namespace

bool Rounding::isFedBy(const clang::Expr& expression) const {
  if (!feeding_) feeding_ = Flow(unit_, kernel_).feeding();
  return feeding_->contains(&expression);
}

}  // namespace gpuadvise::source
