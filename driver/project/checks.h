#pragma once

#include <set>
#include <string>
#include <string_view>

#include "driver/engine.h"

namespace gpuadvise::cli {

/// Which rules are on. At first, all of them.
class Checks {
 public:
  /// Applies a list such as "-*,bank-conflict" from left to right. Throws Error for a pattern that fits no rule.
  void apply(std::string_view patterns, RuleList rules);

  bool enabled(const std::string& rule) const { return !disabled_.contains(rule); }

 private:
  std::set<std::string> disabled_;
};

}  // namespace gpuadvise::cli
