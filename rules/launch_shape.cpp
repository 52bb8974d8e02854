#include "rules/launch_shape.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

namespace gpuadvise::rules {
namespace {

bool namesBlockSize(const std::string& text) {
  static const llvm::Regex kPattern("^[a-z_]*(threads?(_?per_?block)?|block_?(dims?|size)|dim_?block|tpb)$|^block$",
                                    llvm::Regex::IgnoreCase);
  return kPattern.match(text);
}

bool namesGridSize(const std::string& text) {
  static const llvm::Regex kPattern("^[a-z_]*(blocks(_?per_?grid)?|grid(_?(dims?|size))?)$", llvm::Regex::IgnoreCase);
  return kPattern.match(text);
}

bool dividesBy(const Value& quotient, const Value& divisor) {
  bool found = false;
  visit(quotient, [&](const Expr& node) {
    if (node.op != Op::Div) return !found;
    const Value& by = node.operands[1];
    found |= &origin(*by) == &origin(*divisor) || (by->known && by->known == divisor->known);
    return !found;
  });
  return found;
}

}  // namespace

bool looksSwapped(const LaunchAnalysis& launch) {
  const LaunchSite& site = *launch.site;
  const double blocks = volume(launch.run.grid);
  if (site.configuration.size() < 2 || blocks > 1024 || blocks < kWarpSize || static_cast<int>(blocks) % kWarpSize != 0)
    return false;
  const std::string& first = site.configuration[0].text;
  const std::string& second = site.configuration[1].text;
  if (namesBlockSize(first) && namesGridSize(second)) return true;
  if (!dividesBy(site.block[0], site.grid[0])) return false;
  // Dividing the work among a fixed number of blocks is legitimate while the result is a sensible block.
  const bool isSensible = !launch.evidence.block.isAssumed() && volume(launch.run.block) <= 1024;
  return namesBlockSize(first) || (!isSensible && !(namesGridSize(first) && namesBlockSize(second)));
}

}  // namespace gpuadvise::rules
