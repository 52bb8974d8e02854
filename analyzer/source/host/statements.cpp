#include "analyzer/source/host/interpreter.h"

namespace gpuadvise::source {

using namespace clang;

namespace {

constexpr int kMostIterations = 64;
constexpr int kMostDoublings = 32;
constexpr int kSmallLoopNodes = 100;
constexpr std::int64_t kStepsForIdleLoop = 20000;
constexpr Number kLongLoop = 1000;
constexpr Number kFewRepeats = 4;

struct LoopShape {
  bool small = true;
  bool geometric = false;
  bool returns = false;
};

LoopShape shapeOf(const Stmt& loop) {
  LoopShape shape;
  int nodes = 0;
  walk(&loop, [&](const Stmt& node) {
    shape.small &= ++nodes < kSmallLoopNodes && (&node == &loop || !isLoop(node));
    if (const auto* assignment = dyn_cast<BinaryOperator>(&node);
        assignment != nullptr && assignment->isAssignmentOp()) {
      const auto* right = dyn_cast<BinaryOperator>(assignment->getRHS()->IgnoreParenImpCasts());
      const BinaryOperatorKind kind = assignment->isCompoundAssignmentOp()
                                          ? BinaryOperator::getOpForCompoundAssignment(assignment->getOpcode())
                                      : right != nullptr ? right->getOpcode()
                                                         : BO_Assign;
      shape.geometric |= assignment->getType()->isIntegerType() && variableIn(assignment->getLHS()) != nullptr &&
                         llvm::is_contained({BO_Mul, BO_Div, BO_Shl, BO_Shr}, kind);
    }
    shape.returns |= isa<ReturnStmt>(node);
    return !isa<LambdaExpr>(node);
  });
  return shape;
}

}  // namespace

void HostInterpreter::jumpTo(std::vector<Path>& target) {
  target.push_back(std::exchange(memory_.path, {.dead = true}));
}

void HostInterpreter::joinAll(std::vector<Path>& paths) {
  for (Path& path : llvm::reverse(paths)) memory_.join(std::move(path));
  paths.clear();
}

void HostInterpreter::ruleOut(const Stmt* code) {
  if (code == nullptr || !graph_.leadsToLaunch(code)) return;
  graph_.addReachable(code, ruledOut_);
  ++discoveries_;
}

void HostInterpreter::branch(const Value& condition, const Stmt* yes, const Stmt* no,
                             llvm::function_ref<void(const Stmt*)> action) {
  if (condition->known) {
    ruleOut(*condition->known != 0 ? no : yes);
    traceFailure(condition, *condition->known != 0 ? no : yes);
    action(*condition->known != 0 ? yes : no);
    return;
  }
  Path other = memory_.path;
  other.guards.push_back(makeNot(condition));
  memory_.path.guards.push_back(condition);
  action(yes);
  std::swap(memory_.path, other);
  action(no);
  std::swap(memory_.path, other);
  memory_.join(std::move(other));
}

void HostInterpreter::declare(const VarDecl& variable) {
  if (!variable.hasLocalStorage()) return;
  const std::string name = variable.getNameAsString();
  const clang::Expr* initialiser = variable.getInit();
  if (variable.getType()->isReferenceType() && initialiser != nullptr) {
    const Value target = addressOf(*initialiser);
    frames_.back().variables[&variable] = target;
    return;
  }
  const Value address = frames_.back().variables[&variable] = newLocal(name);
  const QualType type = variable.getType();
  HostBuffer& buffer = tracer_.describe(address) = {name, Residence::Pageable, unit_.locate(variable.getLocation())};
  if (unit_.sizeOf(type) > 0) buffer.bytes = makeConstant(unit_.sizeOf(type), kSizeType);
  if (type->isPointerType()) tracer_.addHolder(address);
  if (type.isDestructedType() != QualType::DK_none && !variable.isNRVOVariable())
    frames_.back().objects.push_back(&variable);
  if (initialiser != nullptr) initialise(address, type, *initialiser, name);
}

void HostInterpreter::executeSwitch(const SwitchStmt& statement) {
  execute(statement.getInit());
  execute(statement.getConditionVariableDeclStmt());
  const Value chosen = valueOf(*statement.getCond());
  const auto matches = [&](const CaseStmt& label) {
    return makeOp(Op::Equal, kBoolType, {chosen, valueOf(*label.getLHS())});
  };
  Value none = makeConstant(1, kBoolType);
  for (const SwitchCase* label = statement.getSwitchCaseList(); label != nullptr; label = label->getNextSwitchCase()) {
    if (const auto* option = dyn_cast<CaseStmt>(label))
      none = makeOp(Op::And, kBoolType, {none, makeNot(matches(*option))});
  }
  const Path entry = memory_.path;
  const auto enterWhen = [&](const Value& condition) {
    if (condition->known == 0) return;
    Path path = entry;
    if (!condition->known) path.guards.push_back(condition);
    memory_.join(std::move(path));
  };

  const int exitsBefore = exits_;
  const std::size_t returnsBefore = frames_.back().returns.size();
  enclosures_.push_back({&statement});
  memory_.path = {.dead = true};
  bool hasDefault = false;
  const Stmt* body = statement.getBody();
  const auto* list = dyn_cast<CompoundStmt>(body);
  for (const Stmt* part :
       list != nullptr ? llvm::ArrayRef<const Stmt*>(list->body_begin(), list->size()) : llvm::ArrayRef(body)) {
    while (const auto* label = dyn_cast<SwitchCase>(part)) {
      hasDefault |= isa<DefaultStmt>(label);
      enterWhen(isa<CaseStmt>(label) ? matches(cast<CaseStmt>(*label)) : none);
      part = label->getSubStmt();
    }
    execute(part);
  }
  if (!hasDefault) enterWhen(none);
  joinAll(enclosures_.back().breaks);
  enclosures_.pop_back();
  if (exits_ == exitsBefore && frames_.back().returns.size() == returnsBefore) memory_.path.guards = entry.guards;
}

void HostInterpreter::forgetTarget(const clang::Expr& lvalue, bool throughIt) {
  // Only names and members are evaluated, since an index may be one of the things that change.
  const clang::Expr* place = lvalue.IgnoreParenCasts();
  if (const auto* unary = dyn_cast<UnaryOperator>(place)) {
    forgetTarget(*unary->getSubExpr(),
                 unary->getOpcode() == UO_Deref || (throughIt && unary->getOpcode() != UO_AddrOf));
    return;
  }
  const auto* call = dyn_cast<CXXOperatorCallExpr>(place);
  const auto* subscript = dyn_cast<ArraySubscriptExpr>(place);
  const auto* binary = dyn_cast<BinaryOperator>(place);
  if (call != nullptr || subscript != nullptr || binary != nullptr) {
    forgetTarget(call != nullptr        ? *call->getArg(0)
                 : subscript != nullptr ? *subscript->getBase()
                                        : *binary->getLHS(),
                 true);
    return;
  }
  const clang::Expr* base = place;
  while (const auto* member = dyn_cast<MemberExpr>(base)) base = member->getBase()->IgnoreParenCasts();
  if (!isa<DeclRefExpr, CXXThisExpr>(base)) {
    if (base != place) forgetTarget(*base, true);
    return;
  }
  if (throughIt && place->getType()->isPointerType()) {
    memory_.forget(place->isGLValue() ? load(addressOf(*place), *place) : valueOf(*place), std::nullopt, false);
  } else if (place->isGLValue() && throughIt && place->getType()->isRecordType()) {
    if (const Value elements = memory_.stored(resolve(addressOf(*place)), 8))
      memory_.forget(elements, std::nullopt, false);
  } else if (place->isGLValue()) {
    memory_.forget(addressOf(*place), unit_.sizeOf(place->getType()), false);
  }
}

void HostInterpreter::forgetWrittenBy(const Stmt& code) {
  walk(&code, [&](const Stmt& node) {
    if (const clang::Expr* target = assignedBy(node)) {
      forgetTarget(*target, false);
      return true;
    }
    const auto* call = dyn_cast<CallExpr>(&node);
    if (call == nullptr || isa<CUDAKernelCallExpr>(call)) return true;
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
    if (method != nullptr && llvm::is_contained({"std", "thrust"}, topNamespaceOf(*method)) &&
        (method->getOverloadedOperator() == OO_Subscript ||
         llvm::is_contained({"at", "data", "begin", "end"}, identifierOf(method)))) {
      return true;
    }
    if (const auto* member = dyn_cast<CXXMemberCallExpr>(call);
        member != nullptr && method != nullptr && !method->isConst()) {
      const clang::Expr& object = *member->getImplicitObjectArgument();
      if (!graph_.leadsToLaunch(call)) forgetTarget(object, object.getType()->isPointerType());
    }
    for (const clang::Expr* argument : call->arguments()) {
      const QualType reached = argument->isGLValue() ? argument->getType() : argument->getType()->getPointeeType();
      if (!reached.isNull() && !reached.isConstQualified()) forgetTarget(*argument, !argument->isGLValue());
    }
    return true;
  });
  std::set<const FunctionDecl*> called;
  graph_.addReachable(&code, called);
  for (const auto& [variable, writers] : graph_.writers()) {
    if (llvm::any_of(writers, [&](const FunctionDecl* writer) { return called.contains(writer); })) {
      memory_.forget(addressOfGlobal(*variable), std::nullopt, true);
    }
  }
}

double HostInterpreter::repeats() const {
  double product = 1;
  for (const Enclosure& loop : enclosures_) {
    const auto* once = dyn_cast<DoStmt>(loop.statement);
    if (!isLoop(*loop.statement) || (once != nullptr && unit_.constantValue(*once->getCond()) == 0)) continue;
    product *= static_cast<double>(std::max<Number>(loop.tripCount.value_or(kLongLoop), 1));
  }
  return product;
}

// A search that is not followed to its end may have found something.
void HostInterpreter::mayReturn(const Stmt& loop) {
  const FunctionDecl& function = *frames_.back().function;
  const std::string name = function.getNameAsString() + "()";
  const Value found = makeSymbol(name, kBoolType, SymbolKind::Fixed, 0, unit_.rangeOf(loop.getBeginLoc()));
  branch(found, &loop, nullptr, [&](const Stmt* side) {
    if (side == nullptr) return;
    if (unit_.numberType(function.getReturnType())) {
      memory_.write(frames_.back().result, unit_.sizeOf(function.getReturnType()),
                    unknownOfType(function.getReturnType(), name, {}));
    }
    jumpTo(frames_.back().returns);
  });
}

// A loop runs for as long as that tells something new. What the rest of it would have changed becomes unknown.
void HostInterpreter::executeLoop(const Stmt& loop, const LoopParts& parts) {
  const bool launches = graph_.leadsToLaunch(&loop);
  const LoopShape shape = shapeOf(loop);
  Enclosure& enclosure = enclosures_.emplace_back(Enclosure{&loop});
  const std::size_t guardsBefore = memory_.path.guards.size();
  const int exitsBefore = exits_;
  const std::size_t returnsBefore = frames_.back().returns.size();
  const std::int64_t deadline = steps_ + kStepsForIdleLoop;
  int idleIterations = 0;
  std::optional<std::size_t> lastRound;
  for (int iteration = 0; !memory_.path.dead; ++iteration) {
    const bool tests = parts.condition != nullptr && (iteration > 0 || !isa<DoStmt>(loop));
    const Value condition = tests ? convert(valueOf(*parts.condition), kBoolType) : makeConstant(1, kBoolType);
    if (condition->known == 0) break;
    if (iteration == 0 && condition->known && (condition->op == Op::Less || condition->op == Op::LessEqual)) {
      enclosure.tripCount = *condition->operands[1]->known - *condition->operands[0]->known;
    }
    const bool endsSoon = enclosure.tripCount.value_or(0) <= kMostIterations;
    const bool follows = shape.small && shape.geometric && iteration < kMostDoublings;
    const bool isShort = enclosure.tripCount ? *enclosure.tripCount <= (shape.small ? kMostIterations : 8)
                                             : shape.small || isa<CXXForRangeStmt>(loop);
    const bool goesOn =
        iteration < kMostIterations &&
        (launches ? iteration == 0 || (condition->known && (idleIterations < 2 || (endsSoon && steps_ < deadline)))
                  : (iteration == 0 && isa<DoStmt>(loop)) || follows ||
                        (condition->known && isShort && steps_ < helperDeadline_));
    if (!condition->known && (goesOn || (shape.small && shape.geometric))) {
      enclosure.breaks.push_back(memory_.path);
      enclosure.breaks.back().guards.push_back(makeNot(condition));
      memory_.path.guards.push_back(condition);
    }
    if (!goesOn) {
      if (launches) missed_.addRestOf(loop);
      traceSkipped(loop, lastRound);
      forgetWrittenBy(loop);
      if (shape.returns) mayReturn(loop);
      break;
    }
    const int known = discoveries_;
    lastRound = tracer_.position();
    execute(parts.declaration);
    execute(parts.body);
    joinAll(enclosure.continues);
    execute(parts.step);
    idleIterations = discoveries_ == known ? idleIterations + 1 : 0;
  }
  joinAll(enclosure.breaks);
  if (exits_ == exitsBefore && frames_.back().returns.size() == returnsBefore &&
      memory_.path.guards.size() > guardsBefore) {
    memory_.path.guards.resize(guardsBefore);
  }
  const bool repeats = enclosure.tripCount.value_or(kFewRepeats) >= kFewRepeats &&
                       !(isa<DoStmt>(loop) && unit_.constantValue(*parts.condition) == 0);
  if (enclosure.allocation && enclosure.frees && enclosure.launch && !enclosure.changesDevice && repeats) {
    enclosure.allocation->loop = unit_.locate(loop.getBeginLoc());
    enclosure.allocation->launch = *enclosure.launch;
    facts_.loopAllocations.push_back(*enclosure.allocation);
  }
  enclosures_.pop_back();
}

void HostInterpreter::execute(const Stmt* statement) {
  if (statement == nullptr) return;
  if (memory_.path.dead) {
    ruleOut(statement);
    return;
  }
  ++steps_;
  if (const auto* expression = dyn_cast<clang::Expr>(statement)) {
    discard(*expression);
  } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* declaration : declarations->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(declaration)) declare(*variable);
      const auto* parts = dyn_cast<DecompositionDecl>(declaration);
      for (const BindingDecl* part : parts != nullptr ? parts->bindings() : llvm::ArrayRef<BindingDecl*>()) {
        if (part->getHoldingVar() != nullptr) declare(*part->getHoldingVar());
      }
    }
  } else if (const auto* choice = dyn_cast<IfStmt>(statement); choice != nullptr && choice->getCond() != nullptr) {
    execute(choice->getInit());
    execute(choice->getConditionVariableDeclStmt());
    branch(convert(valueOf(*choice->getCond()), kBoolType), choice->getThen(), choice->getElse(),
           [&](const Stmt* side) { execute(side); });
  } else if (const auto* selection = dyn_cast<SwitchStmt>(statement)) {
    executeSwitch(*selection);
  } else if (const auto* counted = dyn_cast<ForStmt>(statement)) {
    execute(counted->getInit());
    executeLoop(*counted, {counted->getCond(), nullptr, counted->getBody(), counted->getInc()});
  } else if (const auto* tested = dyn_cast<WhileStmt>(statement)) {
    executeLoop(*tested, {tested->getCond(), nullptr, tested->getBody()});
  } else if (const auto* repeated = dyn_cast<DoStmt>(statement)) {
    executeLoop(*repeated, {repeated->getCond(), nullptr, repeated->getBody()});
  } else if (const auto* each = dyn_cast<CXXForRangeStmt>(statement)) {
    for (const Stmt* start : std::initializer_list<const Stmt*>{each->getInit(), each->getRangeStmt(),
                                                                each->getBeginStmt(), each->getEndStmt()})
      execute(start);
    executeLoop(*each, {each->getCond(), each->getLoopVarStmt(), each->getBody(), each->getInc()});
  } else if (const auto* leaving = dyn_cast<ReturnStmt>(statement)) {
    if (const clang::Expr* result = leaving->getRetValue())
      initialise(frames_.back().result, frames_.back().function->getReturnType(), *result, "");
    destroyFrom(0);
    abandon({.range = unit_.rangeOf(leaving->getSourceRange())});
    jumpTo(frames_.back().returns);
  } else if (isa<BreakStmt, ContinueStmt>(statement)) {
    const auto target = llvm::find_if(llvm::reverse(enclosures_), [&](const Enclosure& enclosure) {
      return isa<BreakStmt>(statement) || isLoop(*enclosure.statement);
    });
    if (target != enclosures_.rend()) jumpTo(isa<BreakStmt>(statement) ? target->breaks : target->continues);
  } else if (isa<GotoStmt>(statement)) {
    // Host code mostly jumps to its clean-up, which launches nothing.
    missed_.addBehindUnlessReached(frames_.back().function->getBody(), "a goto in the host code was not followed");
    tracer_.add({.kind = HostStep::Kind::Unfollowed, .uses = usesIn(*frames_.back().function->getBody())});
    jumpTo(frames_.back().returns);
  } else if (const auto* attempt = dyn_cast<CXXTryStmt>(statement)) {
    ++frames_.back().tries;
    execute(attempt->getTryBlock());
    --frames_.back().tries;
    for (unsigned at = 0; at < attempt->getNumHandlers(); ++at)
      missed_.addBehindUnlessReached(attempt->getHandler(at), "a catch block was not followed");
  } else if (const auto* scope = dyn_cast<CompoundStmt>(statement)) {
    executeScope(*scope);
  } else {
    for (const Stmt* child : statement->children()) execute(child);
  }
}

}  // namespace gpuadvise::source
