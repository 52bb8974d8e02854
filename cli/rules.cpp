#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <array>
#include <filesystem>
#include <ostream>

#include "analyzer/model/names.h"
#include "cli/commands.h"
#include "driver/project/values.h"
#include "report/formats/escape.h"
#include "report/formats/table.h"
#include "support/error.h"
#include "support/files.h"

// The commands that show the rules' records, and the pages under docs/rules.
namespace gpuadvise::cli {
namespace {

constexpr std::array kCategories = {"Launch", "Memory", "Arithmetic", "Correctness", "Host", "Tuning"};
constexpr const char* kGenerated =
    "<!-- Written by `gpuadvise rules --write-docs docs/rules`. Edit the rule's record. -->\n";

std::string_view categoryOf(const RuleInfo& rule) { return kCategories.at(static_cast<std::size_t>(rule.category)); }

std::string trimmed(llvm::StringRef text) { return text.trim("\n ").str(); }

std::string factsOf(const RuleInfo& rule) {
  return fmt::format("Category: {}. Highest severity: {}.{}", llvm::StringRef(categoryOf(rule)).lower(),
                     nameOf(rule.severity), rule.fixable ? " Some findings come with a fix." : "");
}

std::string indented(std::string_view code) {
  const std::string whole = trimmed(code);
  std::string text;
  for (const llvm::StringRef line : llvm::split(whole, '\n')) text += line.empty() ? "\n" : "    " + line.str() + '\n';
  return text;
}

std::string pageOf(const RuleInfo& rule) {
  return fmt::format(
      "{}\n# {}\n\n{}\n\n{}\n\n{}\n\n## Reported\n\n```cuda\n{}\n```\n\n## Repaired\n\n```cuda\n{}\n```\n", kGenerated,
      rule.name, output::escapeMarkdown(rule.summary), factsOf(rule), trimmed(rule.explanation), trimmed(rule.bad),
      trimmed(rule.good));
}

std::string indexOf(RuleList rules) {
  std::string page = fmt::format(
      "{}\n# Rules\n\n`gpuadvise explain RULE` prints a rule's page. [Configuration](../configuration.md) says how to "
      "turn one off.\n",
      kGenerated);
  for (const std::string_view category : kCategories) {
    std::string rows;
    for (const RuleInfo* rule : rules) {
      if (categoryOf(*rule) != category) continue;
      rows += fmt::format("| [{0}]({0}.md) | {1} | {2} | {3} |\n", rule->name, nameOf(rule->severity),
                          rule->fixable ? "yes" : "", output::escapeMarkdown(rule->summary));
    }
    if (rows.empty()) continue;
    page += fmt::format("\n## {}\n\n| Rule | Highest severity | Fix | Finds |\n|---|---|---|---|\n{}", category, rows);
  }
  return page;
}

}  // namespace

int rulesCommand(const std::string& docsFolder, const Context& context) {
  const RuleList rules = context.engine.rules;
  if (!docsFolder.empty()) {
    std::error_code reportedByTheWrite;
    std::filesystem::create_directories(docsFolder, reportedByTheWrite);
    writeFileAtomically(docsFolder + "/README.md", indexOf(rules));
    for (const RuleInfo* rule : rules)
      writeFileAtomically(fmt::format("{}/{}.md", docsFolder, rule->name), pageOf(*rule));
    return kExitClean;
  }
  std::vector<output::Row> rows = {{"rule", "up to", "fix", "finds"}};
  for (const RuleInfo* rule : rules) {
    rows.push_back({std::string(rule->name), std::string(nameOf(rule->severity)), rule->fixable ? "yes" : "",
                    std::string(rule->summary)});
  }
  context.out << output::textTable(rows, "");
  return kExitClean;
}

int explainCommand(const std::string& name, const Context& context) {
  const RuleList rules = context.engine.rules;
  const auto found = std::ranges::find(rules, name, &RuleInfo::name);
  if (found == rules.end()) throw Error(unknownName("rule", name, namesOf(rules)));
  const RuleInfo& rule = **found;
  context.out << fmt::format("{}: {}\n{}\n\n{}\n\nReported:\n\n{}\nRepaired:\n\n{}", rule.name, rule.summary,
                             factsOf(rule), trimmed(rule.explanation), indented(rule.bad), indented(rule.good));
  return kExitClean;
}

}  // namespace gpuadvise::cli
