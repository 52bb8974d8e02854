#include <algorithm>

#include "rules/evidence.h"

namespace gpuadvise::rules {
namespace {

constexpr double kFewestThreads = 1024;
constexpr double kShareOnce = 1.0 / 3;
constexpr double kShareInLoop = 0.05;
constexpr double kExpansionLength = 12;  // a library function with no telltale instruction

bool isInCode(const MathCall& math, const StatementProfile& statement, double warps) {
  if (math.function == "sqrt" || math.function == "rsqrt") return statement.uniformRoot;
  if (math.function == "/") return statement.uniformDivision;
  const bool isExpanded =
      math.function.starts_with("exp") || math.function.starts_with("log") || math.function == "pow";
  return isExpanded &&
         (statement.uniformExponential || statement.uniformMath >= kExpansionLength * statement.uniformRuns * warps);
}

void check(const Subject& subject, Findings& findings) {
  const Run& run = subject.launch->run;
  const Profile& profile = run.profile;
  double instructions = 0;
  for (const StatementProfile& statement : profile.statements) instructions += statement.instructions;
  std::set<std::pair<std::string, int>> reported;
  for (const MathCall& math : subject.kernel->facts->mathCalls) {
    if (math.variesByThread || math.constant) continue;
    const Range& range = math.code.range;
    const StatementProfile statement = statementsIn(profile, range.begin.file, math.statementLine, range.endLine);
    const double threads = statement.uniformLanes * profile.warps;
    const auto written = std::ranges::count_if(subject.kernel->facts->mathCalls, [&](const MathCall& other) {
      return other.function == math.function && other.statementLine == math.statementLine && !other.variesByThread;
    });
    const bool repeats = statement.uniformRuns >= 2 * static_cast<double>(written);
    if (statement.uniformRuns < 0.5 || statement.uniformLanes < 8 || threads < kFewestThreads ||
        !isInCode(math, statement, profile.warps) ||
        statement.uniformMath < instructions * (repeats ? kShareInLoop : kShareOnce) ||
        !reported.emplace(range.begin.file, math.statementLine).second) {
      continue;
    }
    Finding& finding = report(findings, Severity::Warning, range,
                              fmt::format("every thread computes the same {}",
                                          math.function == "/" ? "quotient" : "'" + math.function + "'"));
    finding.label = fmt::format("{:.0f}% of the kernel's instructions", 100 * statement.uniformMath / instructions);
    if (repeats) finding.label += fmt::format(", {} in each thread", counted(statement.uniformRuns, "time"));
    finding.help = repeats ? "compute these values once on the host, and pass them in an array"
                           : "compute it once on the host, and pass the result as an argument";
    finding.worth = worthOf(subject, {.instructions = statement.uniformMath, .fp64 = statement.uniformFp64});
  }
}

}  // namespace

extern const Rule redundant_math;
const Rule redundant_math{
    .info = {.name = "redundant-math",
             .category = Category::Arithmetic,
             .severity = Severity::Warning,
             .summary = "Every thread of the grid computes the same root, power or quotient",
             .explanation = R"(A `sqrt`, `exp`, `log`, `pow` or floating-point division takes from ten to over a hundred
instructions. Where its operands are the same in every thread, the host can compute it once and pass the result.

The compiled code decides: the arithmetic must really be there, with operands that depend on no thread or block index.
The finding is given where it repeats in a loop, or is at least a third of the kernel's instructions.)",
             .bad = R"(__global__ void walk(double* x, const double* noise, const double* dt, int paths) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  double value = 0;
  for (int t = 0; t < 100; ++t) value += sqrt(dt[t]) * noise[t * paths + p];
  x[p] = value;
}

void run(double* x, const double* noise, const double* dt) { walk<<<1024, 256>>>(x, noise, dt, 1 << 18); }
)",
             .good = R"(__global__ void walk(double* x, const double* noise, const double* root_dt, int paths) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  double value = 0;
  for (int t = 0; t < 100; ++t) value += root_dt[t] * noise[t * paths + p];
  x[p] = value;
}

void run(double* x, const double* noise, const double* root_dt) { walk<<<1024, 256>>>(x, noise, root_dt, 1 << 18); }
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
