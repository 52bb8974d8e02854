#include "analyzer/source/host/launch_literals.h"

#include "analyzer/source/host/call_graph.h"
#include "analyzer/source/uses.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

using Definitions = std::map<const VarDecl*, std::vector<const Stmt*>>;

/// Whether a call could keep a number that it is handed.
bool mayKeepArguments(const Unit& unit, const Stmt& node) {
  const auto* call = dyn_cast<CallExpr>(&node);
  if (call == nullptr || isa<CUDAKernelCallExpr>(call)) return false;
  const FunctionDecl* callee = call->getDirectCallee();
  if (callee != nullptr && !unit.isUserCode(callee->getLocation())) return false;
  if (definitionOf(callee) == nullptr) return true;
  bool keeps = false;
  walk(callee->getBody(), [&](const Stmt& part) {
    keeps = keeps || assignedBy(part) != nullptr || isa<CallExpr>(part);
    return !keeps;
  });
  return keeps;
}

/// Visits the parts of `code` whose values go nowhere but into its own.
void walkOperands(const Unit& unit, const Stmt* code, llvm::function_ref<void(const Stmt&)> visitor) {
  walk(code, [&](const Stmt& node) {
    if (mayKeepArguments(unit, node) || (&node != code && assignedBy(node) != nullptr)) return false;
    visitor(node);
    return true;
  });
}

bool holdsSize(const Unit& unit, const VarDecl& variable) {
  const QualType type = variable.getType();
  if (!type->isArithmeticType() && identifierOf(type->getAsCXXRecordDecl()) != "dim3") return false;
  return variable.isLocalVarDecl() ||
         (variable.isFileVarDecl() && !variable.isExternallyVisible() && unit.isUserCode(variable.getLocation()));
}

/// The initialiser, and the statements that do nothing but assign the variable.
std::vector<const Stmt*> definitionsOf(const VarDecl& variable) {
  std::vector<const Stmt*> definitions{variable.getInit()};
  const auto* function = dyn_cast_or_null<FunctionDecl>(variable.getParentFunctionOrMethod());
  walk(function != nullptr ? function->getBody() : nullptr, [&](const Stmt& node) {
    if (!isa<CompoundStmt>(node)) return !isa<clang::Expr>(node);
    for (const Stmt* statement : node.children()) {
      const auto* expression = dyn_cast<clang::Expr>(statement);
      if (expression != nullptr && holderOf(assignedBy(unwrapped(*expression))) == &variable)
        definitions.push_back(&unwrapped(*expression));
    }
    return true;
  });
  return definitions;
}

void addSources(const Unit& unit, const Stmt* code, Definitions& variables) {
  walkOperands(unit, code, [&](const Stmt& node) {
    const VarDecl* variable = variableIn(dyn_cast<DeclRefExpr>(&node));
    if (variable == nullptr || variables.contains(variable) || !holdsSize(unit, *variable)) return;
    for (const Stmt* definition : variables[variable] = definitionsOf(*variable))
      addSources(unit, definition, variables);
  });
}

/// What the launch and the definitions of some variables are made of.
struct Parts {
  std::set<const Stmt*> nodes;
  std::set<SourceLocation> places;

  Parts(const Unit& unit, const Stmt& launch, const Definitions& variables) {
    const auto add = [&](const Stmt& node) {
      nodes.insert(&node);
      if (!isa<DeclRefExpr, IntegerLiteral>(node)) return;
      places.insert(unit.sources().getFileLoc(cast<clang::Expr>(node).getExprLoc()));
    };
    walkOperands(unit, &launch, add);
    for (const auto& [variable, definitions] : variables) {
      for (const Stmt* definition : definitions) walkOperands(unit, definition, add);
    }
  }

  /// Whether the name is written nowhere else, but for its one definition.
  bool holdAll(const Unit& unit, llvm::StringRef name) const {
    return llvm::count_if(unit.spellingsOf(name), [&](SourceLocation place) { return !places.contains(place); }) == 1;
  }

  bool holdAll(const Unit& unit, const VarDecl& variable) const {
    if (!variable.isLocalVarDecl()) return holdAll(unit, identifierOf(&variable));
    const auto uses = usesOfLocal(unit, variable);
    return uses && llvm::all_of(*uses, [&](const DeclRefExpr* use) { return nodes.contains(use); });
  }
};

}  // namespace

std::set<Location> literalsOwnedBy(const Unit& unit, const CUDAKernelCallExpr& launch) {
  if (!unit.sources().isInMainFile(launch.getBeginLoc())) return {};
  Definitions variables;
  addSources(unit, &launch, variables);
  Parts parts(unit, launch, variables);
  // What a variable with another use is made of has that use too.
  while (std::erase_if(variables, [&](const auto& entry) { return !parts.holdAll(unit, *entry.first); }) > 0)
    parts = Parts(unit, launch, variables);

  const SourceManager& sources = unit.sources();
  std::set<Location> literals;
  for (const Stmt* node : parts.nodes) {
    if (!isa<IntegerLiteral>(node)) continue;
    const SourceLocation place = node->getBeginLoc();
    const SourceLocation spelled = sources.getSpellingLoc(place);
    if (place.isFileID() ||
        (sources.isMacroBodyExpansion(place) && unit.isUserCode(spelled) && parts.holdAll(unit, unit.macroAt(place))))
      literals.insert(unit.locate(spelled));
  }
  return literals;
}

}  // namespace gpuadvise::source
