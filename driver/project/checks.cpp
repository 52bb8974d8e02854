#include "driver/project/checks.h"

#include "driver/project/values.h"
#include "support/error.h"

namespace gpuadvise::cli {

void Checks::apply(std::string_view patterns, RuleList rules) {
  for (const std::string& word : splitWords(patterns)) {
    const bool off = word.starts_with('-');
    const std::string pattern = word.substr(off ? 1 : 0);
    const Glob matches = parseGlob(pattern);
    bool used = false;
    for (const RuleInfo* rule : rules) {
      if (!matches(rule->name)) continue;
      used = true;
      if (off) {
        disabled_.emplace(rule->name);
      } else {
        disabled_.erase(std::string(rule->name));
      }
    }
    if (!used) throw Error(unknownName("rule", pattern, namesOf(rules)));
  }
}

}  // namespace gpuadvise::cli
