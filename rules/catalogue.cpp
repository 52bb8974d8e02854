#include "rules/catalogue.h"

#include <algorithm>
#include <array>

#include "rules/rule.h"

namespace gpuadvise {
namespace rules {

#define GPUADVISE_RULE(name) extern const Rule name;
#include "rule_list.inc"
#undef GPUADVISE_RULE

std::span<const Rule* const> allRules() {
#define GPUADVISE_RULE(name) &(name),
  static constexpr std::array kRules{
#include "rule_list.inc"  // NOLINT(readability-duplicate-include)
  };
#undef GPUADVISE_RULE
  return kRules;
}

std::span<const WatcherFactory> allWatchers() {
  static const std::vector<WatcherFactory> kWatchers = [] {
    std::vector<WatcherFactory> watchers;
    for (const Rule* rule : allRules()) {
      for (const WatcherFactory watcher : rule->watchers) {
        if (watcher != nullptr && std::ranges::count(watchers, watcher) == 0) watchers.push_back(watcher);
      }
    }
    return watchers;
  }();
  return kWatchers;
}

}  // namespace rules

std::span<const RuleInfo* const> ruleCatalogue() {
  static const std::vector<const RuleInfo*> kRecords = [] {
    std::vector<const RuleInfo*> records;
    for (const rules::Rule* rule : rules::allRules()) records.push_back(&rule->info);
    return records;
  }();
  return kRecords;
}

const RuleInfo* findRule(std::string_view name) {
  const auto found = std::ranges::find(ruleCatalogue(), name, &RuleInfo::name);
  return found == ruleCatalogue().end() ? nullptr : *found;
}

}  // namespace gpuadvise
