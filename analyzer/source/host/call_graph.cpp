#include "analyzer/source/host/call_graph.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>

namespace gpuadvise::source {

using namespace clang;

namespace {

class DeclarationFinder : public DynamicRecursiveASTVisitor {
 public:
  DeclarationFinder() { ShouldVisitTemplateInstantiations = true; }

  bool TraverseStmt(Stmt* /*body*/) override { return true; }
  bool VisitNamedDecl(NamedDecl* declaration) override {
    if (isa<FunctionDecl, FunctionTemplateDecl, VarDecl>(declaration)) found.insert(declaration);
    return true;
  }

  llvm::SetVector<const NamedDecl*> found;
};

bool concernsLaunch(const Stmt& node) {
  const auto* name = dyn_cast<DeclRefExpr>(&node);
  if (name == nullptr) return isa<CUDAKernelCallExpr>(node);
  const llvm::StringRef identifier = identifierOf(name->getDecl());
  return name->getDecl()->hasAttr<CUDAGlobalAttr>() || identifier.starts_with("cudaLaunch") ||
         identifier.starts_with("cudaMemcpyToSymbol") || identifier == "cudaFuncSetAttribute";
}

bool runsOnHost(const FunctionDecl& function) {
  return !function.hasAttr<CUDAGlobalAttr>() &&
         (!function.hasAttr<CUDADeviceAttr>() || function.hasAttr<CUDAHostAttr>());
}

}  // namespace

const FunctionDecl* functionNamedBy(const Stmt& node) {
  if (const auto* name = dyn_cast<DeclRefExpr>(&node)) return definitionOf(dyn_cast<FunctionDecl>(name->getDecl()));
  if (const auto* member = dyn_cast<MemberExpr>(&node))
    return definitionOf(dyn_cast<FunctionDecl>(member->getMemberDecl()));
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&node)) return definitionOf(construction->getConstructor());
  if (const auto* lambda = dyn_cast<LambdaExpr>(&node)) return definitionOf(lambda->getCallOperator());
  return nullptr;
}

const VarDecl* holderOf(const clang::Expr* lvalue) {
  while (lvalue != nullptr) {
    lvalue = lvalue->IgnoreParenCasts();
    if (const auto* member = dyn_cast<MemberExpr>(lvalue); member != nullptr && !member->isArrow()) {
      lvalue = member->getBase();
    } else if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(lvalue)) {
      lvalue = subscript->getBase()->IgnoreParenCasts()->getType()->isArrayType() ? subscript->getBase() : nullptr;
    } else {
      break;
    }
  }
  return variableIn(lvalue);
}

CallGraph::CallGraph(const Unit& unit, const std::vector<Decl*>& topLevel) : unit_(unit) {
  DeclarationFinder finder;
  for (Decl* declaration : topLevel) {
    if (unit.isUserCode(declaration->getLocation())) finder.TraverseDecl(declaration);
  }
  for (const NamedDecl* declaration : finder.found) {
    if (const FunctionDecl* function = definitionOf(dyn_cast<FunctionDecl>(declaration))) add(*function);
    const auto* pattern = dyn_cast<FunctionTemplateDecl>(declaration);
    if (pattern != nullptr && pattern->isThisDeclarationADefinition() &&
        pattern->getTemplatedDecl()->hasAttr<CUDAGlobalAttr>()) {
      kernelTemplates_.push_back(pattern);
    }
    const auto* variable = dyn_cast<VarDecl>(declaration);
    if (variable != nullptr && !variable->isInvalidDecl() && !variable->isTemplated() && isDeviceVariable(*variable))
      deviceVariables_.push_back(variable);
  }
  // Scanning finds more functions: lambdas and the members of local classes.
  for (std::size_t at = 0; at < functions_.size(); ++at) {  // NOLINT(modernize-loop-convert)
    const FunctionDecl& function = *functions_[at];
    scan(function, function.getBody());
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function)) {
      for (const CXXCtorInitializer* initialiser : constructor->inits()) scan(function, initialiser->getInit());
    }
  }
  std::vector<const FunctionDecl*> waiting(launchers_.begin(), launchers_.end());
  while (!waiting.empty()) {
    const auto callers = callers_.find(waiting.back());
    waiting.pop_back();
    if (callers == callers_.end()) continue;
    for (const FunctionDecl* caller : callers->second) {
      if (runsOnHost(*caller) && launchers_.insert(caller).second) waiting.push_back(caller);
    }
  }
}

void CallGraph::add(const FunctionDecl& function) {
  if (!unit_.isUserCode(function.getLocation()) || !functions_.insert(&function)) return;
  if (function.hasAttr<CUDAGlobalAttr>()) kernels_.push_back(&function);
  hasMain_ |= function.isMain();
}

void CallGraph::scan(const FunctionDecl& function, const Stmt* code) {
  const auto noteWrite = [&](const clang::Expr* lvalue) {
    const VarDecl* variable = holderOf(lvalue);
    if (variable != nullptr && variable->hasGlobalStorage()) writers_[variable->getCanonicalDecl()].insert(&function);
  };
  walk(code, [&](const Stmt& node) {
    if (runsOnHost(function) && concernsLaunch(node)) launchers_.insert(&function);
    if (const FunctionDecl* callee = functionNamedBy(node);
        callee != nullptr && callee != &function && unit_.isUserCode(callee->getLocation())) {
      add(*callee);
      callers_[callee].push_back(&function);
      callees_[&function].push_back(callee);
    }
    noteWrite(assignedBy(node));
    if (const auto* declarations = dyn_cast<DeclStmt>(&node); declarations != nullptr && !runsOnHost(function)) {
      for (const Decl* declaration : declarations->decls()) {
        const auto* variable = dyn_cast<VarDecl>(declaration);
        if (variable != nullptr && variable->isStaticLocal() && !variable->isInvalidDecl() &&
            !variable->isTemplated() && !variable->hasAttr<CUDASharedAttr>())
          deviceVariables_.push_back(variable);
      }
    }
    if (const auto* call = dyn_cast<CallExpr>(&node)) {
      for (const clang::Expr* argument : call->arguments()) {
        const auto* address = dyn_cast<UnaryOperator>(argument->IgnoreParenCasts());
        const QualType reached = argument->isGLValue() ? argument->getType() : argument->getType()->getPointeeType();
        if (reached.isNull() || reached.isConstQualified()) continue;
        if (address != nullptr && address->getOpcode() == UO_AddrOf) noteWrite(address->getSubExpr());
        if (argument->isGLValue() || argument->IgnoreParenCasts()->getType()->isArrayType()) noteWrite(argument);
      }
    }
    return !isa<LambdaExpr>(node);
  });
}

std::vector<const FunctionDecl*> CallGraph::launchers() const {
  std::vector<const FunctionDecl*> order;
  std::set<const FunctionDecl*> seen;
  const std::function<void(const FunctionDecl*)> place = [&](const FunctionDecl* function) {
    if (!launchers_.contains(function) || !seen.insert(function).second) return;
    if (const auto callers = callers_.find(function); callers != callers_.end()) llvm::for_each(callers->second, place);
    order.push_back(function);
  };
  llvm::for_each(functions_, place);
  return order;
}

bool CallGraph::leadsToLaunch(const Stmt* code) const {
  const auto [entry, isNew] = launchingCode_.try_emplace(code, false);
  bool& found = entry->second;
  if (isNew) {
    walk(code, [&](const Stmt& node) {
      found = found || concernsLaunch(node) || launchers_.contains(functionNamedBy(node));
      return !found;
    });
  }
  return found;
}

void CallGraph::addReachable(const Stmt* code, std::set<const FunctionDecl*>& out) const {
  std::vector<const FunctionDecl*> waiting;
  walk(code, [&](const Stmt& node) {
    waiting.push_back(functionNamedBy(node));
    return true;
  });
  while (!waiting.empty()) {
    const FunctionDecl* function = waiting.back();
    waiting.pop_back();
    if (function == nullptr || !out.insert(function).second) continue;
    if (const auto callees = callees_.find(function); callees != callees_.end())
      llvm::append_range(waiting, callees->second);
  }
}

const std::set<const FunctionDecl*>& CallGraph::writersOf(const VarDecl& variable) const {
  static const std::set<const FunctionDecl*> kNone;
  const auto found = writers_.find(variable.getCanonicalDecl());
  return found == writers_.end() ? kNone : found->second;
}

}  // namespace gpuadvise::source
