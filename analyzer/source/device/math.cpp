#include "analyzer/source/device/math.h"

#include <cmath>

namespace gpuadvise::source {

using namespace clang;

namespace {

bool isDouble(QualType type) { return !type.isNull() && type->isSpecificBuiltinType(BuiltinType::Double); }
bool isFloat(QualType type) { return !type.isNull() && type->isSpecificBuiltinType(BuiltinType::Float); }

/// "sqrt" for sqrt, sqrtf and std::sqrt; empty for anything outside the math library.
llvm::StringRef mathFunction(const Unit& unit, const clang::Expr& expression) {
  constexpr std::array<llvm::StringRef, 37> kNames{
      "sqrt", "rsqrt", "cbrt", "exp",   "exp2", "exp10", "expm1", "log",  "log2", "log10",  "log1p", "pow",   "sin",
      "cos",  "tan",   "asin", "acos",  "atan", "atan2", "sinh",  "cosh", "tanh", "erf",    "erfc",  "hypot", "fmod",
      "fabs", "floor", "ceil", "round", "rint", "trunc", "fmin",  "fmax", "fma",  "lgamma", "tgamma"};
  const auto* call = dyn_cast<CallExpr>(&expression);
  const FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  if (callee == nullptr || unit.isUserCode(callee->getLocation()) || !expression.getType()->isRealFloatingType())
    return "";
  const llvm::StringRef name = identifierOf(callee);
  const auto* const found = llvm::find_if(kNames, [&](llvm::StringRef known) {
    return name == known || (name.ends_with("f") && name.drop_back() == known);
  });
  return found == kNames.end() ? "" : *found;
}

bool isSimple(const clang::Expr& expression) {
  const clang::Expr* bare = expression.IgnoreParenImpCasts();
  if (bare->getType().isVolatileQualified()) return false;
  if (const auto* member = dyn_cast<MemberExpr>(bare)) return isSimple(*member->getBase());
  if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(bare))
    return isSimple(*subscript->getBase()) && isSimple(*subscript->getIdx());
  return isa<DeclRefExpr, IntegerLiteral, CXXThisExpr>(bare);
}

/// A number that is written out. A macro, a variable or a template parameter may have another value in another build.
bool isWrittenNumber(const clang::Expr& expression) {
  const clang::Expr* bare = expression.IgnoreParenCasts();
  if (const auto* sign = dyn_cast<UnaryOperator>(bare)) return isWrittenNumber(*sign->getSubExpr());
  bool substituted = false;
  walk(&expression, [&](const Stmt& node) { return !(substituted |= isa<SubstNonTypeTemplateParmExpr>(node)); });
  return isa<IntegerLiteral, FloatingLiteral>(bare) && bare->getBeginLoc().isFileID() && !substituted;
}

/// Those of the cheap functions whose names mean something of the user's inside `function`.
std::set<std::string> hiddenFunctions(const Unit& unit, const FunctionDecl& function) {
  std::set<std::string> hidden;
  for (const char* name : {"sqrt", "sqrtf", "rsqrt", "rsqrtf", "exp2", "exp2f", "exp10", "exp10f"}) {
    for (const DeclContext* scope = function.getParent(); scope != nullptr; scope = scope->getParent()) {
      if (!scope->isLookupContext() || scope->isTransparentContext()) continue;
      for (const NamedDecl* found : scope->lookup(&unit.context().Idents.get(name))) {
        if (unit.isUserCode(found->getUnderlyingDecl()->getLocation())) hidden.insert(name);
      }
    }
  }
  return hidden;
}

/// Fills in what a rewrite of a power or a reciprocal root must know.
void describeRewrite(const Unit& unit, const GenericCode& generic, const clang::Expr& call, const clang::Expr& constant,
                     const clang::Expr& variable, MathCall& math) {
  const QualType type = variable.IgnoreParenImpCasts()->getType();
  const bool sameType = unit.context().hasSameUnqualifiedType(type, call.getType());
  math.widensOperand = !sameType && (type->isIntegerType() || isFloat(type));
  math.rewritable = (sameType || math.widensOperand) && (isFloat(call.getType()) || isDouble(call.getType())) &&
                    isWrittenNumber(constant) && call.getBeginLoc().isFileID() &&
                    unit.snippet(variable.getSourceRange()).editable && !generic.typesVaryIn(math.code.range);
  const FunctionDecl& function = generic.function();
  math.runsOnHost = function.hasAttr<CUDAHostAttr>();
  math.hiddenFunctions = hiddenFunctions(unit, function);
}

/// Whether a constant keeps its meaning as a float: it stays in range, and does not become a whole number as
/// 0.999999999 does.
bool survivesAsFloat(Number value) {
  const auto narrow = static_cast<float>(value);
  return narrow == value || (std::isnormal(narrow) && (narrow != std::round(narrow) || std::abs(narrow) >= 0x1p23F));
}

/// The leaves of one connected piece of double arithmetic.
struct DoubleTree {
  std::vector<const clang::Expr*> causes;
  std::vector<const clang::Expr*> rest;  // not double, and searched in their turn
  QualType promoted;                     // the type of a float that was widened
  int operations = 0;
  bool deliberate = false;   // it has double data, or a cast that asks for double
  bool exact = true;         // every constant is a float's, every variable is a float, and nothing divides
  bool hasInteger = false;   // a variable, which a float may not hold
  bool needsDouble = false;  // float would change the result by more than its rounding
  Number largest = 0;        // of the constants
};

void addLeaves(const Unit& unit, const clang::Expr& written, DoubleTree& tree) {
  const clang::Expr& node = unwrapped(written);
  const auto* conversion = dyn_cast<ImplicitCastExpr>(&node);
  const auto* binary = dyn_cast<BinaryOperator>(&node);
  const auto* unary = dyn_cast<UnaryOperator>(&node);
  const std::optional<Number> constant = unit.constantValue(node);
  if (constant) {
    tree.exact &= static_cast<float>(*constant) == *constant;
    tree.needsDouble |= !survivesAsFloat(*constant);
    tree.largest = std::max(tree.largest, std::abs(*constant));
  }
  if (!isDouble(node.getType())) {
    tree.hasInteger |= !constant && !isFloat(node.getType());
    if (isFloat(node.getType()) && !constant) tree.promoted = node.getType();
    tree.rest.push_back(&node);
  } else if (isa<FloatingLiteral>(node)) {
    tree.causes.push_back(&node);
  } else if (conversion != nullptr && conversion->getCastKind() != CK_LValueToRValue) {
    addLeaves(unit, *conversion->getSubExpr(), tree);
  } else if (binary != nullptr && (binary->isAdditiveOp() || binary->isMultiplicativeOp())) {
    ++tree.operations;
    tree.exact &= binary->getOpcode() != BO_Div;  // fast math makes a float division approximate
    addLeaves(unit, *binary->getLHS(), tree);
    addLeaves(unit, *binary->getRHS(), tree);
  } else if (unary != nullptr && unary->isArithmeticOp()) {
    addLeaves(unit, *unary->getSubExpr(), tree);
  } else if (const auto* conditional = dyn_cast<ConditionalOperator>(&node)) {
    tree.rest.push_back(conditional->getCond());
    addLeaves(unit, *conditional->getTrueExpr(), tree);
    addLeaves(unit, *conditional->getFalseExpr(), tree);
  } else if (const auto* call = dyn_cast<CallExpr>(&node);
             call != nullptr && (!mathFunction(unit, node).empty() ||
                                 llvm::is_contained({"min", "max", "abs"}, identifierOf(call->getDirectCallee())))) {
    const std::size_t before = tree.causes.size();
    tree.operations += 2;
    for (const clang::Expr* argument : call->arguments()) addLeaves(unit, *argument, tree);
    if (tree.causes.size() == before) tree.causes.push_back(&node);
  } else {
    tree.deliberate = true;
    for (const Stmt* child : node.children()) {
      if (const auto* part = dyn_cast_or_null<clang::Expr>(child)) tree.rest.push_back(part);
    }
  }
}

Promotion describeCause(const Unit& unit, const GenericCode& generic, const clang::Expr& cause, const DoubleTree& tree,
                        const Range& statement) {
  Promotion promotion{.statement = statement, .isLiteral = isa<FloatingLiteral>(cause)};
  const bool typesVary = generic.typesVaryIn(statement);
  const std::string real = typesVary ? generic.realParameter() : "";
  const auto* parameter = tree.promoted->getAs<SubstTemplateTypeParmType>();
  if (const auto* call = dyn_cast<CallExpr>(&cause)) {
    promotion.cause = unit.snippet(call->getCallee()->getSourceRange());
    if (!typesVary && !mathFunction(unit, cause).empty()) promotion.replacement = mathFunction(unit, cause).str() + "f";
  } else {
    promotion.cause = unit.snippet(cause.getSourceRange());
    const std::string type = !real.empty()                     ? real
                             : parameter != nullptr            ? parameter->getReplacedParameter()->getNameAsString()
                             : cause.getBeginLoc().isMacroID() ? "float"
                                                               : "";
    promotion.replacement = type.empty() ? promotion.cause.text + "f" : type + "(" + promotion.cause.text + ")";
    // One operation on floats rounds the same whether it goes through double or not.
    promotion.exact =
        tree.exact && tree.operations <= 1 && !tree.hasInteger && !typesVary && cause.getBeginLoc().isFileID();
  }
  // Beside a constant of that size, an integer is likely to have more digits than a float.
  const bool losesDigits = tree.needsDouble || (tree.hasInteger && tree.largest >= 0x1p24L);
  promotion.cause.editable &= !losesDigits && (!typesVary || !real.empty());
  return promotion;
}

}  // namespace

bool callsMathLibrary(const Unit& unit, const CallExpr& call) { return !mathFunction(unit, call).empty(); }

std::optional<MathCall> describeMath(const Unit& unit, const GenericCode& generic, const clang::Expr& expression) {
  const auto* division = dyn_cast<BinaryOperator>(&expression);
  const bool divides = division != nullptr && expression.getType()->isRealFloatingType() &&
                       (division->getOpcode() == BO_Div || division->getOpcode() == BO_DivAssign);
  const llvm::StringRef function = divides ? "/" : mathFunction(unit, expression);
  if (function.empty()) return std::nullopt;
  std::vector<const clang::Expr*> operands;
  if (divides) {
    operands = {division->getLHS(), division->getRHS()};
  } else {
    llvm::append_range(operands, cast<CallExpr>(expression).arguments());
  }
  if (operands.empty()) return std::nullopt;

  MathCall math{function.str(), unit.snippet(expression.getSourceRange()), 0, isFloat(expression.getType())};
  math.constant =
      llvm::all_of(operands, [&](const clang::Expr* operand) { return unit.constantValue(*operand).has_value(); });
  math.firstOperandIsSimple =
      isSimple(*operands[0]) && operands[0]->IgnoreParenImpCasts()->getType()->isRealFloatingType();
  math.generic = operands[0]->IgnoreParenImpCasts()->getType()->getAs<SubstTemplateTypeParmType>() != nullptr;
  for (const clang::Expr* operand : operands) math.operands.push_back(unit.snippet(operand->getSourceRange()));
  if (operands.size() == 2) {
    math.constantBase = unit.constantValue(*operands[0]);
    math.constantExponent = unit.constantValue(*operands[1]);
  }
  if (const clang::Expr* divisor = divides ? operands[1]->IgnoreParenImpCasts() : nullptr;
      divisor != nullptr && mathFunction(unit, *divisor) == "sqrt") {
    math.rootBelow = unit.snippet(cast<CallExpr>(divisor)->getArg(0)->getSourceRange());
    math.singlePrecision = isFloat(divisor->getType());
    describeRewrite(unit, generic, expression, *operands[0], *cast<CallExpr>(divisor)->getArg(0), math);
    math.rewritable &= math.singlePrecision == isFloat(expression.getType()) && divisor->getBeginLoc().isFileID();
  } else if (function == "pow" && operands.size() == 2) {
    const std::size_t constant = math.constantBase ? 0 : 1;
    describeRewrite(unit, generic, expression, *operands[constant], *operands[1 - constant], math);
  }
  return math;
}

void findPromotions(const Unit& unit, const GenericCode& generic, const Rounding& rounding, const clang::Expr& root,
                    const Range& statement, std::vector<Promotion>& out) {
  walk(&root, [&](const Stmt& node) {
    const auto* narrowing = dyn_cast<CastExpr>(&node);
    const auto* binary = dyn_cast<BinaryOperator>(&node);
    const auto* compound = dyn_cast<CompoundAssignOperator>(&node);
    DoubleTree tree;
    // Double arithmetic is unwanted only where its result goes back to float, to an integer or to a comparison.
    if (narrowing != nullptr && isDouble(narrowing->getSubExpr()->getType()) &&
        narrowing->getType()->isArithmeticType() && !isDouble(narrowing->getType())) {
      if (isFloat(narrowing->getType()) && isa<ImplicitCastExpr>(narrowing)) tree.promoted = narrowing->getType();
      if (unit.constantValue(*narrowing)) return false;
      tree.needsDouble = !isFloat(narrowing->getType());
      addLeaves(unit, *narrowing->getSubExpr(), tree);
    } else if (binary != nullptr && ((binary->isComparisonOp() && isDouble(binary->getLHS()->getType())) ||
                                     (compound != nullptr && isFloat(compound->getType()) &&
                                      isDouble(compound->getComputationResultType())))) {
      ++tree.operations;
      tree.exact = binary->getOpcode() != BO_DivAssign;
      addLeaves(unit, *binary->getLHS(), tree);
      addLeaves(unit, *binary->getRHS(), tree);
    } else {
      return !isa<LambdaExpr, StmtExpr>(node);
    }
    if (!tree.deliberate && !tree.promoted.isNull()) {
      tree.needsDouble |= llvm::any_of(tree.causes, [&](const clang::Expr* cause) { return rounding.isFedBy(*cause); });
      for (const clang::Expr* cause : tree.causes) out.push_back(describeCause(unit, generic, *cause, tree, statement));
    }
    for (const clang::Expr* part : tree.rest) findPromotions(unit, generic, rounding, *part, statement, out);
    return false;
  });
}

}  // namespace gpuadvise::source
