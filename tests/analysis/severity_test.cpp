#include <fmt/format.h>

#include "analyzer/model/names.h"
#include "rules/severity.h"
#include "tests/analysis/analyze.h"

using namespace gpuadvise;
using namespace gpuadvise::testing;
using rules::Claim;
using rules::severityOf;

namespace {

/// The highest severity on each line that has a warning or an error.
std::map<int, std::string> severitiesIn(const Report& report) {
  std::map<int, std::string> found;
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::Note) found.try_emplace(finding.range.begin.line, nameOf(finding.severity));
  }
  return found;
}

}  // namespace

TEST_CASE("evidence decides a severity") {
  for (const Claim claim : {Claim::FailedLaunch, Claim::Fault}) {
    CHECK(severityOf(claim, {}) == Severity::Error);
    CHECK(severityOf(claim, Ground::User | Ground::Recording) == Severity::Error);
    for (const Ground doubt : {Ground::Estimate, Ground::Data, Ground::Condition})
      CHECK(severityOf(claim, Ground::User | doubt) == Severity::Warning);
    CHECK(severityOf(claim, Ground::Witness | Ground::Condition) == Severity::Note);
    CHECK(!severityOf(claim, Ground::StandIn | Ground::Estimate));
  }
  CHECK(severityOf(Claim::FailedLaunch, Ground::Default) == Severity::Warning);
  CHECK(!severityOf(Claim::Fault, Ground::Default));
  CHECK(severityOf(Claim::Concern, Ground::User | Ground::Condition) == Severity::Warning);
  for (const Ground doubt : {Ground::Default, Ground::StandIn, Ground::Estimate, Ground::Data, Ground::Witness})
    CHECK(severityOf(Claim::Concern, doubt) == Severity::Note);
}

TEST_CASE("evidence joins as host values combine, and a known result assumes nothing") {
  const Value given = withEvidence(makeConstant(0, kIntType), Ground::User);
  const Value size = makeSymbol("n", kIntType, SymbolKind::Size);
  const Value flag = makeSymbol("flag", kIntType, SymbolKind::Fixed, 1);
  CHECK(makeOp(Op::Add, kIntType, {given, size})->evidence == (Ground::User | Ground::StandIn));
  CHECK(makeNamed("m", {}, makeOp(Op::Mul, kIntType, {flag, size}))->evidence == (Ground::Default | Ground::StandIn));
  CHECK(makeOp(Op::And, kIntType, {given, size})->evidence == Ground::User);
}

TEST_CASE("where a condition's value comes from decides a severity, and its name does not") {
  const std::string name = GENERATE("v", "cc", "max_smem", "offset", "threads");
  INFO(name);
  const Report report = analyzeText(fmt::format(R"(int ask(); extern int elsewhere;
    __global__ void k(float* x, int n) {{ x[threadIdx.x] = n; }} __global__ void __launch_bounds__(32) b(float* x) {{ x[threadIdx.x] = 0; }}
    void by_call(float* x) {{ int {0} = ask(); if ({0} >= 90) k<<<1, 32, 200000>>>(x, 1); }}
    void by_global(float* x) {{ int {0} = elsewhere; if ({0} >= 90) k<<<1, 32, 200000>>>(x, 1); }}
    void by_caller(float* x, int {0}) {{ if ({0} >= 90) k<<<1, 32, 200000>>>(x, 1); }}
    void by_kernel(float* x) {{ cudaFuncAttributes {0}; cudaFuncGetAttributes(&{0}, k); if ({0}.binaryVersion >= 90) k<<<1, 2048>>>(x, 1); }}
    void by_property(float* x) {{ cudaDeviceProp {0}; cudaGetDeviceProperties(&{0}, 0); if ({0}.clusterLaunch) k<<<1, 2048>>>(x, 1); }}
    void by_attribute(float* x) {{ int {0}; cudaDeviceGetAttribute(&{0}, cudaDevAttrClusterLaunch, 0); if ({0} > 0) k<<<1, 2048>>>(x, 1); }}
    void by_size(float* x, int {0}) {{ if ({0} == 0) return; k<<<1, 2048>>>(x, {0}); }}
    void by_count(float* x, int {0}) {{ for (int i = 0; i < {0}; ++i) k<<<1, 2048>>>(x, 1); }}
    void by_pointer(float* {0}) {{ if ({0} != nullptr) k<<<1, 2048>>>({0}, 1); }}
    void by_input(float* x, char* text) {{ int {0} = atoi(text); if ({0} == 3) k<<<1, 2048>>>(x, 1); }}
    void by_presence(float* x) {{ int {0}; cudaGetDeviceCount(&{0}); if ({0} != 0) k<<<1, 2048>>>(x, 1); }}
    void past_bounds(float* x) {{ int {0} = 32, blocks = 64; b<<<{0}, blocks>>>(x); }}
    void ruled_out(float* x) {{ cudaDeviceProp {0}; cudaGetDeviceProperties(&{0}, 0); if ({0}.major >= 9) k<<<1, 2048>>>(x, 1); }}
  )",
                                                name));
  std::map<int, std::string> expected;
  for (int line = 3; line <= 14; ++line) expected[line] = line <= 8 ? "warning" : "error";
  CHECK(severitiesIn(report) == expected);
}
