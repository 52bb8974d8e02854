#include "analyzer/source/device/offsets.h"

#include "analyzer/source/host/call_graph.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

constexpr NumberType kOffsetType{64, true, false};
constexpr int kDeepestValue = 64;

const std::map<BinaryOperatorKind, Op> kOperators = {
    {BO_Add, Op::Add}, {BO_Sub, Op::Sub}, {BO_Mul, Op::Mul}, {BO_Div, Op::Div}, {BO_Rem, Op::Rem},
    {BO_Shl, Op::Shl}, {BO_Shr, Op::Shr}, {BO_And, Op::And}, {BO_Or, Op::Or},   {BO_Xor, Op::Xor},
};

Value constant(Number number) { return makeConstant(number, kOffsetType); }

Value apply(Op op, const Value& left, const Value& right) {
  if (!left || !right || std::max(left->depth, right->depth) > kDeepestValue) return nullptr;
  return makeOp(op, kOffsetType, {left, right});
}

}  // namespace

void DeviceOffsets::initialise(const ValueDecl& variable, const clang::Expr& value) {
  values_[&variable] = valueOf(value);
}

void DeviceOffsets::update(const clang::Expr& change) {
  const clang::Expr* target = assignedBy(change);
  const VarDecl* variable = variableIn(target);
  if (variable == nullptr) return;
  Value value;
  if (const auto* assignment = dyn_cast<BinaryOperator>(&change)) {
    value = assignment->isCompoundAssignmentOp()
                ? combine(BinaryOperator::getOpForCompoundAssignment(assignment->getOpcode()), *target,
                          *assignment->getRHS())
                : valueOf(*assignment->getRHS());
  } else if (const auto* step = dyn_cast<UnaryOperator>(&change)) {
    value = advance(step->isIncrementOp() ? Op::Add : Op::Sub, valueOf(*target), constant(1),
                    target->getType()->getPointeeType());
  }
  values_[variable] = std::move(value);
}

/// `element` is null for an integer.
Value DeviceOffsets::advance(Op op, const Value& pointer, const Value& count, QualType element) const {
  return apply(op, pointer, element.isNull() ? count : apply(Op::Mul, count, constant(unit_.sizeOf(element))));
}

Value DeviceOffsets::combine(BinaryOperatorKind kind, const clang::Expr& left, const clang::Expr& right) const {
  const auto op = kOperators.find(kind);
  if (op == kOperators.end()) return nullptr;
  if (right.getType()->isPointerType()) return kind == BO_Add ? combine(kind, right, left) : nullptr;
  return advance(op->second, valueOf(left), valueOf(right), left.getType()->getPointeeType());
}

Value DeviceOffsets::variableValue(const clang::Expr& name, NumberType type) const {
  if (const auto found = values_.find(variableIn(&name)); found != values_.end()) return found->second;
  const VarDecl* holder = holderOf(&name);
  const bool isGiven =
      holder != nullptr && !values_.contains(holder) && (isa<ParmVarDecl>(holder) || isDeviceVariable(*holder));
  if (!isGiven && !isa<PseudoObjectExpr>(name)) return nullptr;
  return name.getType()->isPointerType() ? constant(0) : makeSymbol(unit_.textOf(name), type, SymbolKind::Size);
}

Value DeviceOffsets::valueOf(const clang::Expr& expression) const {
  const clang::Expr& node = unwrapped(expression);
  const std::optional<NumberType> type = node.getType().isNull() || node.containsErrors() || node.isValueDependent()
                                             ? std::nullopt
                                             : unit_.numberType(node.getType());
  if (!type || type->isReal) return nullptr;
  if (const auto* conversion = dyn_cast<CastExpr>(&node)) {
    const clang::Expr& operand = *conversion->getSubExpr();
    return conversion->getCastKind() == CK_ArrayToPointerDecay ? offsetOf(operand) : valueOf(operand);
  }
  if (const auto* binary = dyn_cast<BinaryOperator>(&node);
      binary != nullptr && kOperators.contains(binary->getOpcode()))
    return combine(binary->getOpcode(), *binary->getLHS(), *binary->getRHS());
  if (const auto* unary = dyn_cast<UnaryOperator>(&node)) {
    if (unary->getOpcode() == UO_AddrOf) return offsetOf(*unary->getSubExpr());
    if (unary->getOpcode() == UO_Minus) return apply(Op::Sub, constant(0), valueOf(*unary->getSubExpr()));
  }
  if (const std::optional<Number> number = node.getType()->isPointerType() ? std::nullopt : unit_.constantValue(node))
    return constant(*number);
  return isa<DeclRefExpr, MemberExpr, PseudoObjectExpr>(node) ? variableValue(node, *type) : nullptr;
}

Value DeviceOffsets::offsetOf(const clang::Expr& lvalue) const {
  const clang::Expr& node = unwrapped(lvalue);
  if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(&node))
    return advance(Op::Add, valueOf(*subscript->getBase()), valueOf(*subscript->getIdx()), subscript->getType());
  if (const auto* member = dyn_cast<MemberExpr>(&node)) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (field == nullptr) return nullptr;
    return apply(Op::Add, member->isArrow() ? valueOf(*member->getBase()) : offsetOf(*member->getBase()),
                 constant(unit_.offsetOf(*field)));
  }
  if (const auto* unary = dyn_cast<UnaryOperator>(&node); unary != nullptr && unary->getOpcode() == UO_Deref)
    return valueOf(*unary->getSubExpr());
  const VarDecl* variable = variableIn(&node);
  return variable != nullptr && !variable->getType()->isReferenceType() ? constant(0) : nullptr;
}

}  // namespace gpuadvise::source
