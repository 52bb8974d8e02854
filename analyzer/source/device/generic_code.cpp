#include "analyzer/source/device/generic_code.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

/// The elements of `float[N]` do not vary.
bool varies(QualType type) {
  while (!type.isNull() && (type->isPointerType() || type->isReferenceType() || type->isArrayType()))
    type = type->isArrayType() ? type->getAsArrayTypeUnsafe()->getElementType() : type->getPointeeType();
  return !type.isNull() && type->isDependentType();
}

bool bringsVaryingType(const Stmt& node, const FunctionDecl& pattern) {
  if (const auto* name = dyn_cast<DeclRefExpr>(&node)) return varies(name->getDecl()->getType());
  if (const auto* member = dyn_cast<MemberExpr>(&node)) return varies(member->getMemberDecl()->getType());
  if (const auto* conversion = dyn_cast<ExplicitCastExpr>(&node)) return varies(conversion->getTypeAsWritten());
  if (const auto* declarations = dyn_cast<DeclStmt>(&node)) {
    return llvm::any_of(declarations->decls(), [](const Decl* declaration) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      return variable != nullptr && varies(variable->getType());
    });
  }
  if (isa<ReturnStmt>(node)) return varies(pattern.getReturnType());
  return isa<OverloadExpr, DependentScopeDeclRefExpr, CXXDependentScopeMemberExpr, CXXUnresolvedConstructExpr>(node);
}

}  // namespace

GenericCode::GenericCode(const Unit& unit, const FunctionDecl& function)
    : unit_(unit), function_(function), pattern_(function.getTemplateInstantiationPattern()) {}

bool GenericCode::isOpen() const {
  return pattern_ != nullptr && !unit_.sources().isInMainFile(pattern_->getLocation());
}

bool GenericCode::typesVaryIn(const Range& code) const {
  if (pattern_ == nullptr) return false;
  if (!varying_) {
    std::set<Location>& places = varying_.emplace();
    walk(pattern_->getBody(), [&](const Stmt& node) {
      if (bringsVaryingType(node, *pattern_)) places.insert(unit_.locate(node.getBeginLoc()));
      return true;
    });
  }
  const auto next = varying_->lower_bound(code.begin);
  return next != varying_->end() && *next < Location{code.begin.file, code.endLine, code.endColumn};
}

std::string GenericCode::realParameter() const {
  const FunctionTemplateDecl* generic = function_.getPrimaryTemplate();
  if (generic == nullptr || isOpen() || isa<CXXMethodDecl>(function_)) return {};
  const TemplateParameterList& parameters = *pattern_->getDescribedTemplateParams();
  const auto isType = [](const NamedDecl* parameter) { return !isa<NonTypeTemplateParmDecl>(parameter); };
  if (llvm::count_if(parameters, isType) != 1) return {};
  const auto* const parameter = llvm::find_if(parameters, isType);
  const bool real = llvm::all_of(generic->specializations(), [&](const FunctionDecl* instance) {
    const TemplateArgument& argument = instance->getTemplateSpecializationArgs()->get(parameter - parameters.begin());
    return argument.getKind() == TemplateArgument::Type &&
           (argument.getAsType()->isSpecificBuiltinType(BuiltinType::Float) || argument.getAsType()->isDoubleType());
  });
  return real ? identifierOf(*parameter).str() : "";
}

}  // namespace gpuadvise::source
