#include <llvm/ADT/StringMap.h>

#include "analyzer/source/host/interpreter.h"

// The parts of the C and C++ libraries that sizes and pointers pass through.
namespace gpuadvise::source {

using namespace clang;

namespace {

const llvm::StringMap<Op> kMath = {
    {"ceil", Op::Ceil},  {"floor", Op::Floor}, {"round", Op::Round}, {"lround", Op::Round},
    {"rint", Op::Round}, {"sqrt", Op::Sqrt},   {"log2", Op::Log2},   {"pow", Op::Pow},
    {"min", Op::Min},    {"max", Op::Max},     {"fmin", Op::Min},    {"fmax", Op::Max},
};

bool readsInput(llvm::StringRef function) {
  return llvm::is_contained({"atoi",   "atol",   "atoll",  "atof",   "strtol", "strtoll", "strtoul", "strtoull",
                             "strtof", "strtod", "stoi",   "stol",   "stoll",  "stoul",   "stoull",  "stof",
                             "stod",   "scanf",  "fscanf", "sscanf", "fopen",  "fread",   "getopt"},
                            function);
}

bool isVector(const CXXRecordDecl& record) {
  return llvm::is_contained({"vector", "device_vector", "host_vector", "vector_base"}, identifierOf(&record)) &&
         isa<ClassTemplateSpecializationDecl>(record);
}

/// `typeid(T) == typeid(float)`; null for anything else.
Value compareTypes(const clang::Expr& expression) {
  const auto* call = dyn_cast<CXXOperatorCallExpr>(&expression);
  if (call == nullptr || (call->getOperator() != OO_EqualEqual && call->getOperator() != OO_ExclaimEqual))
    return nullptr;
  std::array<QualType, 2> types;
  for (int side = 0; side < 2; ++side) {
    const auto* id = dyn_cast<CXXTypeidExpr>(call->getArg(side)->IgnoreParenImpCasts());
    if (id == nullptr || !id->isTypeOperand()) return nullptr;
    types[side] =
        id->getTypeOperandSourceInfo()->getType().getNonReferenceType().getCanonicalType().getUnqualifiedType();
  }
  return makeConstant((types[0] == types[1]) == (call->getOperator() == OO_EqualEqual) ? 1 : 0, kBoolType);
}

bool hasPageableElements(const CXXRecordDecl& vector) {
  const TemplateArgumentList& arguments = cast<ClassTemplateSpecializationDecl>(vector).getTemplateArgs();
  const CXXRecordDecl* allocator = arguments.size() > 1 && arguments[1].getKind() == TemplateArgument::Type
                                       ? arguments[1].getAsType()->getAsCXXRecordDecl()
                                       : nullptr;
  return identifierOf(allocator) == "allocator" && topNamespaceOf(*allocator) == "std";
}

}  // namespace

Value HostInterpreter::callMath(const Call& call, llvm::StringRef name) {
  name.consume_front("__builtin_");
  const auto op = kMath.contains(name) || !name.ends_with("f") ? kMath.find(name) : kMath.find(name.drop_back());
  const std::optional<NumberType> type = unit_.numberType(call.expression.getType());
  if (op == kMath.end() || !type || call.arguments.size() != (op->second <= Op::Pow ? 2U : 1U) ||
      !llvm::all_of(call.arguments,
                    [&](const clang::Expr* argument) { return unit_.numberType(argument->getType()).has_value(); })) {
    return nullptr;
  }
  std::vector<Value> operands;
  for (const clang::Expr* argument : call.arguments) operands.push_back(convert(valueOf(*argument), *type));
  Value result = makeOp(op->second, *type, std::move(operands), unit_.rangeOf(call.expression.getSourceRange()));
  if (!call.expression.isGLValue()) return result;
  Value address = newLocal("");
  memory_.write(address, unit_.sizeOf(call.expression.getType()), result);
  return address;
}

// A vector is kept as its first element's address and its size.
std::optional<Value> HostInterpreter::callContainer(const Call& call, const CXXRecordDecl& container) {
  const QualType element = cast<ClassTemplateSpecializationDecl>(container).getTemplateArgs()[0].getAsType();
  const llvm::StringRef name = identifierOf(call.callee);
  const Value sizeAddress = offsetBy(call.self, 8);
  const auto elements = [&] {
    Value first = loadField(call.self, {"data", 0, 8, FieldKind::Pointer});
    if (hasPageableElements(container)) tracer_.describe(first).residence = Residence::Pageable;
    return first;
  };
  const auto size = [&] {
    return loadField(sizeAddress, {name == "size" ? unit_.textOf(call.expression) : "size", 0, 8, FieldKind::Integer});
  };
  const auto elementAt = [&](const Value& index) {
    return makeOp(Op::Add, kSizeType, {elements(), scaled(index, element)});
  };
  const auto iterator = [&](Value address) {
    if (call.destination) memory_.write(call.destination, 8, address);
    return address;
  };
  const bool takesCount = !call.arguments.empty() && call.arguments[0]->getType()->isIntegerType();
  const bool constructs = isa<CXXConstructorDecl>(call.callee);
  if (constructs && !call.arguments.empty() && isa<CXXStdInitializerListExpr>(unwrapped(*call.arguments[0]))) {
    initialise(call.self, call.arguments[0]->getType(), *call.arguments[0], "");
    return nullptr;
  }
  if ((constructs && call.arguments.empty()) || (takesCount && (constructs || name == "resize" || name == "assign"))) {
    const Value count = takesCount ? convert(valueOf(*call.arguments[0]), kSizeType) : makeConstant(0, kSizeType);
    const std::string holder = memory_.object(resolve(call.self).object).name;
    const bool onDevice = identifierOf(&container) != "vector" && identifierOf(&container) != "host_vector";
    const Value first = onDevice ? allocateDevice(holder, scaled(count, element), call.expression.getBeginLoc())
                                 : memory_.allocate(ObjectKind::Heap, holder);
    if (!hasPageableElements(container) && identifierOf(&container) != "device_vector") {
      tracer_.describe(first).residence = Residence::Unknown;
    } else if (!onDevice && takesCount) {
      describeHeap(first, scaled(count, element), call.expression);
    } else if (takesCount && constructs) {
      noteAllocationInLoops(call, "cudaMalloc");
      for (Enclosure& loop : enclosures_) loop.frees |= !memory_.object(resolve(call.self).object).name.empty();
    }
    memory_.write(call.self, 8, first);
    memory_.write(sizeAddress, 8, count);
    return nullptr;
  }
  if (name == "push_back" && topNamespaceOf(container) == "std") {
    tracer_.describe(elements()).bytes = nullptr;
    initialise(elementAt(size()), element, *call.arguments[0], "");
    memory_.write(sizeAddress, 8, makeOp(Op::Add, kSizeType, {size(), makeConstant(1, kSizeType)}));
    return nullptr;
  }
  if (name == "size") return size();
  if (name == "empty") return makeNot(size());
  if (name == "reserve") return tracer_.describe(elements()).bytes = nullptr;
  if (name == "data" || name == "begin" || name == "front") return iterator(elements());
  if (name == "end") return iterator(elementAt(size()));
  if (takesCount && (name == "at" || call.callee->getOverloadedOperator() == OO_Subscript))
    return iterator(elementAt(valueOf(*call.arguments[0])));
  return std::nullopt;
}

std::optional<Value> HostInterpreter::callLibrary(const Call& call) {
  const llvm::StringRef name = identifierOf(call.callee);
  if (Value same = compareTypes(call.expression)) return same;
  if (const auto* method = dyn_cast<CXXMethodDecl>(call.callee); method != nullptr && call.self) {
    if (isVector(*method->getParent())) return callContainer(call, *method->getParent());
    // Both kinds of smart pointer are kept as the pointer itself.
    const bool isSmart = identifierOf(method->getParent()) == "unique_ptr" || topNamespaceOf(*method) == "thrust";
    if (isSmart && (isa<CXXConstructorDecl>(method) || name == "reset") && call.arguments.size() == 1 &&
        call.arguments[0]->getType()->isPointerType()) {
      const Value pointer = valueOf(*call.arguments[0]);
      tracer_.escape(pointer);
      memory_.write(call.self, 8, pointer);
      return nullptr;
    }
    if (isSmart && (name == "get" || method->getOverloadedOperator() == OO_Arrow))
      return loadField(call.self, {unit_.textOf(call.expression), 0, 8, FieldKind::Pointer});
    return std::nullopt;
  }
  if (Value result = callMath(call, name)) return result;
  if (!call.arguments.empty() && llvm::is_contained({"malloc", "calloc", "aligned_alloc"}, name)) {
    Value bytes = valueOf(*call.arguments.back());
    if (name == "calloc") bytes = makeOp(Op::Mul, kSizeType, {valueOf(*call.arguments[0]), bytes});
    Value address = memory_.allocate(ObjectKind::Heap, "");
    describeHeap(address, bytes, call.expression);
    return address;
  }
  if (name.starts_with("str") && name.ends_with("cmp"))
    return withProvenance(makeSymbol(unit_.textOf(call.expression), kIntType, SymbolKind::Fixed, 1), Provenance::Input);
  if (readsInput(name)) {
    const Value result = callOpaque(call);
    return result ? withProvenance(result, Provenance::Input) : nullptr;
  }
  if (llvm::is_contained({"printf", "fprintf", "free"}, name)) {
    for (const clang::Expr* argument : call.arguments) discard(*argument);
    return nullptr;
  }
  if (name == "memset" && call.arguments.size() == 3 && unit_.constantValue(*call.arguments[1]) == 0) {
    const QualType type = call.arguments[0]->IgnoreParenCasts()->getType()->getPointeeType();
    if (type.isNull() || unit_.constantValue(*call.arguments[2]) != unit_.sizeOf(type)) return std::nullopt;
    zero(valueOf(*call.arguments[0]), type);
    return nullptr;
  }
  if (!call.arguments.empty()) {
    const clang::Expr& first = *call.arguments[0];
    if (name == "__builtin_expect") return valueOf(first);
    if (call.arguments.size() == 1 && llvm::is_contained({"move", "forward", "addressof", "as_const"}, name))
      return addressOf(first);
    if (name == "raw_pointer_cast") return loadField(addressOf(first), {unit_.textOf(first), 0, 8, FieldKind::Pointer});
    if (name == "swap" && call.arguments.size() == 2 && unit_.numberType(first.getType())) {
      const std::array addresses{addressOf(first), addressOf(*call.arguments[1])};
      const std::array values{load(addresses[0], first), load(addresses[1], *call.arguments[1])};
      for (int side = 0; side < 2; ++side)
        memory_.write(addresses[side], unit_.sizeOf(first.getType()), values[1 - side]);
      return nullptr;
    }
  }
  // Calls into the CUDA libraries are taken to succeed.
  if (!name.starts_with("cu") || !call.expression.getType()->isEnumeralType()) return std::nullopt;
  if (!callRuntime(call, name)) callOpaque(call);
  Value status = makeConstant(0, kIntType);
  statuses_[status.get()] = {status, std::exchange(lastAllocation_, 0)};
  return status;
}

}  // namespace gpuadvise::source
