#include "analyzer/source/device/products.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

bool anyNode(const Stmt* root, llvm::function_ref<bool(const Stmt&)> test) {
  bool found = false;
  walk(root, [&](const Stmt& node) {
    found = found || test(node);
    return !found;
  });
  return found;
}

const BinaryOperator* asProduct(const clang::Expr* expression) {
  const auto* binary = dyn_cast<BinaryOperator>(expression->IgnoreParenImpCasts());
  return binary != nullptr && binary->getOpcode() == BO_Mul ? binary : nullptr;
}

/// Whether unsigned arithmetic may stand for a negative number, which is right only while all the sum is 32 bits wide.
bool mayBeNegative(const Unit& unit, const Stmt& node) {
  const auto* expression = dyn_cast<clang::Expr>(&node);
  if (!isa<BinaryOperator, UnaryOperator, ConditionalOperator>(node) || !expression->getType()->isUnsignedIntegerType())
    return false;
  if (const auto* unary = dyn_cast<UnaryOperator>(&node)) return unary->isArithmeticOp();
  if (const auto* binary = dyn_cast<BinaryOperator>(&node); binary != nullptr && binary->getOpcode() == BO_Sub)
    return true;
  return llvm::any_of(node.children(), [&](const Stmt* child) {
    const clang::Expr& operand = *cast<clang::Expr>(child)->IgnoreParenImpCasts();
    return operand.getType()->isSignedIntegerType() && unit.constantValue(operand).value_or(-1) < 0;
  });
}

}  // namespace

NarrowProduct describeProduct(const Unit& unit, const BinaryOperator& product, const CastExpr* widening) {
  const BinaryOperator* innermost = &product;
  while (const BinaryOperator* inner = asProduct(innermost->getLHS())) innermost = inner;
  const auto isSmall = [&](const clang::Expr* factor) {
    return unit.constantValue(*factor).has_value() || llvm::StringRef(unit.textOf(*factor)).starts_with("blockDim");
  };
  NarrowProduct found{.code = unit.snippet(product.getSourceRange()),
                      .firstOperand = unit.snippet(innermost->getLHS()->getSourceRange()),
                      .hasSmallFactor = isSmall(product.getLHS()) || isSmall(product.getRHS()),
                      .isSigned = product.getType()->isSignedIntegerType()};
  if (widening == nullptr) return found;
  found.widenedTo = widening->getType().getUnqualifiedType().getAsString();
  found.namesGrid = anyNode(&product, [](const Stmt& node) {
    const auto* name = dyn_cast<DeclRefExpr>(&node);
    return name != nullptr && llvm::is_contained({"blockIdx", "gridDim", "threadIdx"}, identifierOf(name->getDecl()));
  });
  // The cast widens the operators above the first factor, and no others.
  found.firstOperand.editable &=
      found.isSigned || !anyNode(widening->getSubExpr(), [&](const Stmt& node) {
        return mayBeNegative(unit, node) && !anyNode(&node, [&](const Stmt& part) { return &part == innermost; });
      });
  return found;
}

}  // namespace gpuadvise::source
