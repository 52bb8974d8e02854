#include "analyzer/source/device/idle_loops.h"

#include "analyzer/source/device/math.h"
#include "analyzer/source/host/call_graph.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

const Stmt* bodyOf(const Stmt& loop) {
  if (const auto* counted = dyn_cast<ForStmt>(&loop)) return counted->getBody();
  const auto* tested = dyn_cast<WhileStmt>(&loop);
  return tested != nullptr ? tested->getBody() : nullptr;
}

/// Empty where the loop does anything but assign local variables.
std::set<const VarDecl*> localsAssigned(const Unit& unit, const Stmt& loop, const VarDecl*& inBody) {
  std::set<const VarDecl*> assigned;
  bool hasEffect = false;
  walk(&loop, [&](const Stmt& node) {
    const auto* call = dyn_cast<CallExpr>(&node);
    hasEffect |= isa<AsmStmt, ReturnStmt, GotoStmt, CXXConstructExpr, RecoveryExpr>(node) ||
                 (call != nullptr && !callsMathLibrary(unit, *call));
    if (const clang::Expr* target = assignedBy(node)) {
      const VarDecl* variable = holderOf(target);
      hasEffect |= variable == nullptr || !variable->hasLocalStorage() || variable->getType()->isReferenceType() ||
                   variable->getType().isVolatileQualified();
      assigned.insert(variable);
    }
    return !hasEffect && !isa<PseudoObjectExpr>(node);
  });
  walk(bodyOf(loop), [&](const Stmt& node) {
    if (inBody == nullptr && isa<BinaryOperator>(node)) inBody = holderOf(assignedBy(node));
    return inBody == nullptr;
  });
  return hasEffect ? std::set<const VarDecl*>{} : assigned;
}

}  // namespace

void findIdleLoops(const Unit& unit, const FunctionDecl& function, std::vector<IdleLoop>& out) {
  walk(function.getBody(), [&](const Stmt& loop) {
    if (!isLoop(loop)) return !isa<clang::Expr>(loop);
    const VarDecl* result = nullptr;
    const std::set<const VarDecl*> assigned = localsAssigned(unit, loop, result);
    bool idle = !assigned.empty() && result != nullptr;
    walk(function.getBody(), [&](const Stmt& node) {
      idle = idle && !(isa<DeclRefExpr>(node) && assigned.contains(variableIn(cast<clang::Expr>(&node))));
      return idle && &node != &loop;
    });
    // In a template, the code that reads the result may be left out of this instantiation alone.
    if (idle && !function.isTemplateInstantiation()) {
      const SourceLocation close =
          isa<ForStmt>(loop) ? cast<ForStmt>(loop).getRParenLoc() : cast<WhileStmt>(loop).getRParenLoc();
      out.push_back(
          {unit.rangeOf(loop.getSourceRange()), unit.rangeOf({loop.getBeginLoc(), close}), result->getNameAsString()});
    }
    return false;
  });
}

}  // namespace gpuadvise::source
