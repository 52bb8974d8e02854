// What each rule says, word for word. docs/testing.md says how to write the snapshots again.
#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include "analyzer/model/names.h"
#include "tests/rules/fixture.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;

namespace {

const std::string kSnapshots = kRulesFolder + "snapshots/";

/// The quoted line stands for a place, so that an edit elsewhere in the fixture leaves the snapshot as it is.
std::string quote(const Location& place, const std::string& path) {
  if (place.file != path) return std::filesystem::path(place.file).filename();
  const std::string line = linesOf(path).at(place.line - 1);
  return llvm::StringRef(line).split("  //").first.trim().str();
}

std::string textsOf(const RuleInfo& rule, const std::string& path, const Job& job) {
  std::vector<Finding> findings = analyzePath(path, job).findings;
  std::erase_if(findings, [&](const Finding& finding) { return finding.rule != rule.name; });
  REQUIRE(!findings.empty());
  std::ranges::sort(findings, {}, &Finding::range);
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("\n{}: {}\n  at: {}\n", nameOf(finding.severity), finding.message,
                        quote(finding.range.begin, path));
    if (!finding.label.empty()) text += "  label: " + finding.label + '\n';
    for (const Note& note : finding.notes) {
      text += "  note: " + note.message + '\n';
      if (note.location) text += "    at: " + quote(*note.location, path) + '\n';
    }
    if (!finding.help.empty()) text += "  help: " + finding.help + '\n';
  }
  return text;
}

std::string snapshotOf(const RuleInfo& rule) {
  const TempDir folder;
  writeFile(folder.file("bad.cu"), rule.bad);
  std::string text = "# The bad example\n" + textsOf(rule, folder.file("bad.cu"), jobOn());
  Fixture fixture(rule);
  text += "\n# The fixture\n" + textsOf(rule, fixture.path, fixture.job);
  if (std::ranges::count(fixture.lines, "// snapshot: also with --fast") > 0) {
    fixture.job.fast = true;
    fixture.job.flags.macros = {{"FAST", "1"}};
    text += "\n# The fixture, with --fast\n" + textsOf(rule, fixture.path, fixture.job);
  }
  return text;
}

}  // namespace

TEST_CASE("a rule's texts are those of its snapshot", "[snapshots]") {
  for (const RuleInfo* rule : ruleCatalogue()) {
    DYNAMIC_SECTION(rule->name) {
      const std::string path = kSnapshots + std::string(rule->name) + ".txt";
      const std::string texts = snapshotOf(*rule);
      if (!environmentValue("GPUADVISE_UPDATE_SNAPSHOTS").empty()) writeFile(path, texts);
      INFO("to accept the new texts: GPUADVISE_UPDATE_SNAPSHOTS=1 rules_tests '[snapshots]' -c " << rule->name);
      CHECK(texts == readFile(path));
    }
  }
}

TEST_CASE("every snapshot is of a rule", "[snapshots]") {
  for (const auto& entry : std::filesystem::directory_iterator(kSnapshots)) {
    INFO(entry.path());
    CHECK(std::ranges::count(ruleCatalogue(), entry.path().stem().string(), &RuleInfo::name) == 1);
  }
}
