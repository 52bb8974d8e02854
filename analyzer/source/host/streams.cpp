#include "analyzer/source/host/streams.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

namespace gpuadvise::source {

using namespace clang;

namespace {

bool isStreamType(QualType type) {
  type = type.getNonReferenceType();
  const CXXRecordDecl* record = type->isPointerType() ? type->getPointeeCXXRecordDecl() : type->getAsCXXRecordDecl();
  return identifierOf(record) == (type->isPointerType() ? "CUstream_st" : "CUDAStream");
}

/// The stream that a call is given, unless it is a constant such as 0 or cudaStreamLegacy.
const clang::Expr* streamOf(const CallExpr& call) {
  const auto* launch = dyn_cast<CUDAKernelCallExpr>(&call);
  for (const clang::Expr* argument :
       (launch != nullptr && launch->getConfig() != nullptr ? *launch->getConfig() : call).arguments()) {
    const clang::Expr* bare = argument->IgnoreParenCasts();
    if (!isa<CXXDefaultArgExpr>(bare) && !bare->getType().isNull() && isStreamType(bare->getType())) return bare;
  }
  return nullptr;
}

bool mentionsStream(const Stmt* code) {
  bool found = false;
  walk(code, [&](const Stmt& node) {
    const auto* expression = dyn_cast<clang::Expr>(&node);
    found = found || (isa<DeclRefExpr, MemberExpr>(node) && isStreamType(expression->getType()));
    return !found;
  });
  return found;
}

bool contains(const Stmt* code, const Stmt& wanted) {
  bool found = false;
  walk(code, [&](const Stmt& node) { return !(found = found || &node == &wanted); });
  return found;
}

/// The GPU work of a function on either side of one launch.
struct Surroundings {
  const clang::Expr* before = nullptr;  // the streams of the nearest work, where no wait lies between
  const clang::Expr* after = nullptr;
  bool waitedFor = false;
  bool chosen = false;  // a branch on the stream, or a twin launch that has it, shows that the default is meant
  const ValueDecl* held = nullptr;
  std::set<std::string> blocking;
};

Surroundings survey(const Unit& unit, const FunctionDecl& function, const CUDAKernelCallExpr& launch) {
  Surroundings found;
  bool passed = false;
  walk(function.getBody(), [&](const Stmt& node) {
    if (const auto* choice = dyn_cast<IfStmt>(&node); choice != nullptr && contains(choice, launch)) {
      const Stmt* other = contains(choice->getThen(), launch) ? choice->getElse() : choice->getThen();
      bool hasTwin = false;
      walk(other, [&](const Stmt& inner) {
        const auto* twin = dyn_cast<CUDAKernelCallExpr>(&inner);
        hasTwin |= twin != nullptr && twin->getDirectCallee() == launch.getDirectCallee() && streamOf(*twin) != nullptr;
        return true;
      });
      found.chosen |= hasTwin || mentionsStream(choice->getCond());
    }
    if (const auto* declarations = dyn_cast<DeclStmt>(&node);
        declarations != nullptr && !passed && declarations->isSingleDecl()) {
      const auto* variable = dyn_cast<VarDecl>(declarations->getSingleDecl());
      if (variable != nullptr && isStreamType(variable->getType()) && variable->hasInit() &&
          isa<CallExpr>(variable->getInit()->IgnoreImplicit()))
        found.held = variable;
    }
    const auto* call = dyn_cast<CallExpr>(&node);
    if (call == nullptr) return true;
    passed |= call == &launch;
    const llvm::StringRef name = identifierOf(call->getDirectCallee());
    if (name == "cudaStreamCreate")
      found.blocking.insert(llvm::StringRef(unit.textOf(*call->getArg(0))).ltrim("&(").take_until(llvm::isPunct).str());
    const bool waits = llvm::is_contained(
        {"cudaDeviceSynchronize", "cudaThreadSynchronize", "cudaMemcpy", "cudaEventSynchronize"}, name);
    const clang::Expr* stream = name == "cudaStreamDestroy" ? nullptr : streamOf(*call);
    if (!passed && (waits || stream != nullptr)) found.before = name == "cudaStreamSynchronize" ? nullptr : stream;
    if (passed && !found.waitedFor && found.after == nullptr) {
      found.waitedFor = waits;
      found.after = stream;
    }
    return !isa<CUDAKernelCallExpr>(call);
  });
  return found;
}

}  // namespace

std::optional<StreamInScope> findIgnoredStream(const Unit& unit, const FunctionDecl& function,
                                               const CUDAKernelCallExpr& launch) {
  Surroundings around = survey(unit, function, launch);
  if (around.chosen) return std::nullopt;
  if (const clang::Expr* stream = around.before != nullptr ? around.before : around.after) {
    const std::string name = unit.textOf(*stream);
    const bool blocking = around.blocking.contains(llvm::StringRef(name).take_until(llvm::isPunct).str());
    if (blocking && (around.before == nullptr || around.after == nullptr)) return std::nullopt;
    return StreamInScope{name, unit.locate(stream->getBeginLoc()), true, blocking};
  }
  if (around.waitedFor) return std::nullopt;
  for (const ParmVarDecl* parameter : function.parameters()) {
    if (isStreamType(parameter->getType()) && !parameter->getName().empty()) around.held = parameter;
  }
  if (const auto* method = dyn_cast<CXXMethodDecl>(&function);
      around.held == nullptr && method != nullptr && method->isInstance() && !isa<CXXConstructorDecl>(method)) {
    for (const FieldDecl* field : method->getParent()->fields()) {
      if (isStreamType(field->getType()) && !field->getName().empty()) around.held = field;
    }
  }
  if (around.held == nullptr) return std::nullopt;
  return StreamInScope{around.held->getNameAsString(), unit.locate(around.held->getLocation())};
}

}  // namespace gpuadvise::source
