#include "analyzer/launch/opt_ins.h"

#include <algorithm>

namespace gpuadvise {
namespace {

std::set<const Expr*> symbolsIn(const Value& value) {
  std::set<const Expr*> symbols;
  visit(value, [&](const Expr& node) {
    if (node.op == Op::Symbol) symbols.insert(&node);
    return !node.known;
  });
  return symbols;
}

}  // namespace

Value optedInBytes(const SourceFacts& source, const LaunchSite& site, std::int64_t mostBytes) {
  constexpr NumberType kLongType{64, true, false};
  const std::set<const Expr*> ofLaunch = symbolsIn(site.sharedBytes);
  const auto followsLaunch = [&](const Value& value) { return std::ranges::includes(ofLaunch, symbolsIn(value)); };
  const Value none = makeConstant(-1, kLongType);
  Value most;
  for (const SharedOptIn& optIn : source.optIns) {
    if (!optIn.kernel.empty() && optIn.kernel != site.kernel) continue;
    Value bytes = followsLaunch(optIn.bytes) ? convert(optIn.bytes, kLongType) : makeConstant(mostBytes, kLongType);
    for (const Value& guard : optIn.guards) {
      if (followsLaunch(guard)) bytes = makeOp(Op::Select, kLongType, {guard, bytes, none});
    }
    most = most ? makeOp(Op::Max, kLongType, {most, bytes}) : bytes;
  }
  return most;
}

}  // namespace gpuadvise
