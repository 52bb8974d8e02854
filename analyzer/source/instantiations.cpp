#include "analyzer/source/instantiations.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

bool isFoundIn(const DeclContext& scope, llvm::StringRef name, ASTContext& context) {
  const auto [first, rest] = name.split("::");
  return llvm::any_of(scope.lookup(&context.Idents.get(first)), [&](const NamedDecl* found) {
    if (const auto* inner = dyn_cast<NamespaceDecl>(found)) return !rest.empty() && isFoundIn(*inner, rest, context);
    const auto* pattern = dyn_cast<FunctionTemplateDecl>(found);
    return pattern != nullptr && pattern->getTemplatedDecl()->hasAttr<CUDAGlobalAttr>() &&
           pattern->getTemplatedDecl()->isDefined();
  });
}

}  // namespace

bool hasTemplateOf(const Unit& unit, const CallGraph& graph, llvm::StringRef instantiation) {
  const llvm::StringRef name = instantiation.split('<').first.trim();
  // The user's may be reached through a `using` or an unnamed namespace. A library's must be named in full.
  return llvm::any_of(graph.kernelTemplates(),
                      [&](const FunctionTemplateDecl* pattern) {
                        return ("::" + pattern->getQualifiedNameAsString()).ends_with("::" + name.str());
                      }) ||
         isFoundIn(*unit.context().getTranslationUnitDecl(), name, unit.context());
}

}  // namespace gpuadvise::source
