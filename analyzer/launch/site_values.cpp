#include "analyzer/launch/site_values.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/model/variable_key.h"

namespace gpuadvise {
namespace {

bool isIdentifier(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

bool hasSizeSymbol(const Value& value) {
  bool found = false;
  visit(value, [&](const Expr& node) {
    found |= node.op == Op::Symbol && node.kind == SymbolKind::Size;
    return !found && !node.known;
  });
  return found;
}

Value rebuilt(const Value& value, std::map<const Expr*, Value>& done) {
  if (!value) return value;
  if (const auto found = done.find(value.get()); found != done.end()) return found->second;
  std::vector<Value> operands;
  operands.reserve(value->operands.size());
  for (const Value& operand : value->operands) operands.push_back(rebuilt(operand, done));
  if (operands == value->operands) return done[value.get()] = value;
  if (value->op == Op::Named) return done[value.get()] = makeNamed(value->name, value->range, operands[0]);
  return done[value.get()] = makeOp(value->op, value->type, operands, value->range);
}

}  // namespace

const Fields* fieldsFor(const LaunchSite& site, const ir::Variable& variable) {
  if (variable.parameter >= 0)
    return variable.parameter < std::ssize(site.arguments) ? &site.arguments[variable.parameter] : nullptr;
  if (variable.space != ir::StateSpace::Constant && variable.space != ir::StateSpace::Global) return nullptr;
  const auto found = site.variables.find(variableKey(variable.name));
  return found == site.variables.end() ? nullptr : &found->second;
}

const ir::InputUse* useOf(const ir::Program& program, int variable, const Field& field) {
  const ir::InputUse* found = nullptr;
  for (const ir::InputUse& use : program.inputs) {
    const bool overlaps =
        use.variable == variable && use.offset < field.offset + field.bytes && field.offset < use.offset + use.bytes;
    if (overlaps && (found == nullptr || use.steers)) found = &use;
  }
  return found;
}

bool isLeftOpen(const Field& field, const ir::InputUse* use) {
  if (!field.value) return true;
  if (field.value->known) return false;
  const Expr& source = origin(*field.value);
  const bool isFlag = field.kind != FieldKind::Pointer && use != nullptr && use->onlyTested;
  return field.kind == FieldKind::Real || (isFlag && source.op == Op::Symbol && source.number == 0);
}

Evidence evidenceOf(const Field& field) {
  const bool isPlainPointer = field.kind == FieldKind::Pointer && assumedLeaves({field.value}).empty();
  return isPlainPointer ? field.value->evidence.assumedAs({}) : field.value->evidence;
}

std::vector<const Field*> steeringFields(const ir::Program& program, const LaunchSite& site) {
  std::vector<const Field*> steering;
  for (const int variable : program.variables) {
    const Fields* fields = fieldsFor(site, program.module->variables[variable]);
    if (fields == nullptr) continue;
    for (const Field& field : *fields) {
      const ir::InputUse* use = useOf(program, variable, field);
      if (use != nullptr && use->steers && field.value && field.kind != FieldKind::Real) steering.push_back(&field);
    }
  }
  return steering;
}

std::vector<Value> steeringValues(const ir::Program& program, const LaunchSite& site) {
  std::vector<Value> values;
  for (const Field* field : steeringFields(program, site)) values.push_back(field->value);
  return values;
}

std::vector<Value> shapeValues(const LaunchSite& site) {
  return {site.grid[0], site.grid[1], site.grid[2], site.block[0], site.block[1], site.block[2], site.sharedBytes};
}

std::vector<Value> valuesOf(const LaunchSite& site, LaunchPart part) {
  switch (part.kind) {
    case LaunchPart::Kind::Grid: return {site.grid[part.dimension]};
    case LaunchPart::Kind::Block: return {site.block[part.dimension]};
    case LaunchPart::Kind::Threads: return {site.block.begin(), site.block.end()};
    case LaunchPart::Kind::SharedBytes: break;
  }
  return {site.sharedBytes};
}

LaunchConfig configOf(const LaunchSite& site, Evaluator& evaluate) {
  const auto sizeOf = [&](const std::array<Value, 3>& size) {
    return Dim3{evaluate.integer(size[0]), evaluate.integer(size[1]), evaluate.integer(size[2])};
  };
  return {sizeOf(site.grid), sizeOf(site.block), site.cluster, evaluate.integer(site.sharedBytes),
          site.optedInBytes, site.cooperative};
}

std::vector<const Expr*> assumedLeaves(const std::vector<Value>& values) {
  std::vector<const Expr*> leaves;
  for (const Value& value : values) {
    visit(value, [&](const Expr& node) {
      if (node.known) return false;
      const Expr* inner = node.op == Op::Named ? node.operands[0].get() : &node;
      while (inner->op == Op::Convert && inner != &node) inner = inner->operands[0].get();
      const bool hasDefault = node.op == Op::Named && inner->op == Op::Select && !inner->operands[0]->known &&
                              !hasSizeSymbol(inner->operands[0]);
      if (inner->op != Op::Symbol && !hasDefault) return true;
      const Expr* leaf = inner->op == Op::Symbol && isIdentifier(inner->name) ? inner : &node;
      if (inner->kind != SymbolKind::Pointer && std::ranges::count(leaves, leaf) == 0) leaves.push_back(leaf);
      return false;
    });
  }
  return leaves;
}

void substitute(LaunchSite& site, std::map<const Expr*, Value> replacements) {
  const LaunchSite before = site;  // keeps the old nodes alive, so that their addresses stay theirs
  const auto replace = [&](Value& value) { value = rebuilt(value, replacements); };
  const auto replaceFields = [&](Fields& fields) {
    for (Field& field : fields) replace(field.value);
  };
  std::ranges::for_each(site.grid, replace);
  std::ranges::for_each(site.block, replace);
  std::ranges::for_each(site.guards, replace);
  std::ranges::for_each(site.arguments, replaceFields);
  for (auto& [name, fields] : site.variables) replaceFields(fields);
  for (auto& [object, bytes] : site.bufferBytes) replace(bytes);
  replace(site.sharedBytes);
}

}  // namespace gpuadvise
