#pragma once

#include <tuple>

#include "analyzer/model/analysis.h"

namespace gpuadvise {

/// What the line information and the buffer say of an access. Several expressions may share it.
using AccessStatement = std::tuple<Location, std::optional<Location>, Space, AccessKind, std::string>;
AccessStatement statementOf(const AccessProfile& access);

struct AccessMatch {
  int access = 0;                                // index into Profile::accesses
  const AccessExpression* expression = nullptr;  // null where none fits
};

/// The source expression of each memory instruction, in the order of the instructions.
std::vector<AccessMatch> matchAccesses(const Run& run, const LaunchSite& launch, const KernelFacts& facts);

}  // namespace gpuadvise
