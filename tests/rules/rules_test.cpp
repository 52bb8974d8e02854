#include <regex>
#include <set>
#include <sstream>

#include "analyzer/model/names.h"
#include "tests/rules/fixture.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;

namespace {

/// "12 warning" for each finding of the rule.
std::multiset<std::string> findingsOf(const Report& report, std::string_view rule) {
  std::multiset<std::string> found;
  for (const Finding& finding : report.findings) {
    if (finding.rule == rule)
      found.insert(std::to_string(finding.range.begin.line) + " " + std::string(nameOf(finding.severity)));
  }
  return found;
}

/// A kernel that is meant to be quiet would also be quiet if it were missing.
void requireKernelsOf(const std::vector<std::string>& lines, const Report& report) {
  const std::regex definition(R"(^__global__ void (?:__\w+__\(.*?\) )?(\w+)\(.*\{)");
  bool isConditional = false;
  for (const std::string& line : lines) {
    if (line.starts_with("#if") || line.starts_with("#endif")) isConditional = line.starts_with("#if");
    std::smatch match;
    if (isConditional || !std::regex_search(line, match, definition)) continue;
    INFO(line);
    REQUIRE(std::ranges::any_of(report.kernels, [&](const KernelReport& kernel) {
      return kernel.name == match.str(1) || kernel.name.starts_with(match.str(1) + '<');
    }));
  }
}

}  // namespace

TEST_CASE("a rule fires on its bad example and not on its good one") {
  const RuleInfo& rule = *GENERATE(from_range(ruleCatalogue().begin(), ruleCatalogue().end()));
  INFO(rule.name);
  CHECK(!findingsOf(analyzeText(rule.bad), rule.name).empty());
  const Report good = analyzeText(rule.good);
  CHECK(findingsOf(good, rule.name).empty());
  CHECK(std::ranges::count(good.findings, Severity::Error, &Finding::severity) == 0);
}

TEST_CASE("a rule gives exactly the findings that its fixture marks") {
  const RuleInfo& rule = *GENERATE(from_range(ruleCatalogue().begin(), ruleCatalogue().end()));
  INFO(rule.name);
  const auto [path, lines, job] = Fixture(rule);
  const std::regex marker("// expect: (error|warning|note) " + std::string(rule.name));
  std::multiset<std::string> expected;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (std::smatch match; std::regex_search(lines[at], match, marker))
      expected.insert(std::to_string(at + 1) + " " + match.str(1));
  }
  REQUIRE(!expected.empty());
  const Report report = analyzePath(path, job);
  CHECK(findingsOf(report, rule.name) == expected);
  requireKernelsOf(lines, report);
}

TEST_CASE("each fault reported in public is found, and its fixed twin is quiet") {
  const std::vector<std::string> rows = linesOf(kRulesFolder + "reports/index.tsv");
  std::istringstream row(GENERATE_REF(from_range(rows.begin() + 1, rows.end())));
  std::string name;
  std::string rule;
  std::string arch;
  std::string line;
  std::string severity;
  row >> name >> rule >> arch >> line >> severity;
  INFO(name);
  const std::string stem = kRulesFolder + "reports/" + name;
  const std::multiset<std::string> found = findingsOf(analyzePath(stem + ".bad.cu", jobOn(arch)), rule);
  CHECK(found == std::multiset{line + " " + severity});
  const Report good = analyzePath(stem + ".good.cu", jobOn(arch));
  CHECK(findingsOf(good, rule).empty());
  CHECK(std::ranges::count(good.findings, Severity::Error, &Finding::severity) == 0);
}

TEST_CASE("one cause gives one finding across instantiations, launches and architectures") {
  Job job = jobOn();
  job.targets.push_back({"sm_90", ""});
  const Report report = analyzeText(R"(
    template <class T> __global__ void gather(T* out, const T* in) { int i = blockIdx.x * 256 + threadIdx.x; out[i] = in[i * 32]; }
    void run(float* f, double* d) { gather<<<4096, 256>>>(f, f); gather<<<8192, 256>>>(f, f); gather<<<4096, 256>>>(d, d); })",
                                    job);
  CHECK(report.kernels.size() == 4);
  CHECK(findingsOf(report, "uncoalesced-access") == std::multiset<std::string>{"2 warning"});
}
