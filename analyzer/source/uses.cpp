#include "analyzer/source/uses.h"

namespace gpuadvise::source {

using namespace clang;

std::optional<std::vector<const DeclRefExpr*>> usesOfLocal(const Unit& unit, const VarDecl& variable) {
  const auto* function = dyn_cast_or_null<FunctionDecl>(variable.getParentFunctionOrMethod());
  if (function == nullptr || function->getBody() == nullptr) return std::nullopt;
  const SourceManager& sources = unit.sources();
  std::vector<const DeclRefExpr*> uses;
  std::set<SourceLocation> seen;
  const auto see = [&](const NamedDecl* named, SourceLocation place) {
    if (named != nullptr && named->getDeclName() == variable.getDeclName()) seen.insert(sources.getSpellingLoc(place));
  };
  walk(function->getBody(), [&](const Stmt& node) {
    if (const auto* name = dyn_cast<DeclRefExpr>(&node)) {
      if (name->getDecl() == &variable) uses.push_back(name);
      see(name->getDecl(), name->getLocation());
    } else if (const auto* member = dyn_cast<MemberExpr>(&node)) {
      see(member->getMemberDecl(), member->getMemberLoc());
    } else if (const auto* declarations = dyn_cast<DeclStmt>(&node)) {
      for (const Decl* declared : declarations->decls()) see(dyn_cast<NamedDecl>(declared), declared->getLocation());
    }
    return true;
  });
  const SourceLocation begin = sources.getExpansionLoc(variable.getLocation());
  const SourceLocation end = sources.getExpansionLoc(function->getBody()->getEndLoc());
  const bool unseen = llvm::any_of(unit.spellingsOf(identifierOf(&variable)), [&](SourceLocation place) {
    return sources.isPointWithin(place, begin, end) && !seen.contains(place);
  });
  return unseen ? std::nullopt : std::optional(std::move(uses));
}

}  // namespace gpuadvise::source
