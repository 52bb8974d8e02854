#include <algorithm>

#include "rules/reporting.h"
#include "rules/watch/sights.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

constexpr double kFewestThreads = 1024;
constexpr double kShareOnce = 1.0 / 3;
constexpr double kShareInLoop = 0.05;
constexpr double kExpansionLength = 12;  // a library function with no telltale instruction

class UniformMathFinder : public Watcher {
 public:
  using Watcher::Watcher;

  std::any finish(const Run& run) override {
    using ir::Op;
    const Profile& profile = run.profile;
    UniformLines lines;
    std::map<std::pair<const UniformMath*, Op>, double> totals;
    for (int at = 0; at < std::ssize(program_.instructions); ++at) {
      const ir::Instruction& instruction = program_.instructions[at];
      const double runs = profile.blockExecutions[program_.blockOf[at]];
      const auto varies = [&](const ir::Operand& source) {
        return (program_.dependenceOf(source) & (ir::kOnThread | ir::kOnBlock)) != 0;
      };
      if (runs == 0 || !instruction.cost.isRealMath || std::ranges::any_of(instruction.sources, varies)) continue;
      const Location location = program_.locationOf(at);
      const ir::Pipes& pipes = instruction.cost.pipes;
      UniformMath& math = lines.byLine[{location.file, location.line}];
      math.instructions += runs * pipes.total();
      math.fp64 += runs * pipes.fp64;
      math.root |= instruction.op == Op::Sqrt || instruction.op == Op::Rsqrt;
      math.division |= instruction.op == Op::FDiv;
      math.exponential |= instruction.op == Op::Exp2 || instruction.op == Op::Log2;
      // Unrolled copies of a one-instruction function add up. The steps of an expanded one do not.
      const bool standsAlone = pipes.special > 0 && instruction.op != Op::Convert && instruction.op != Op::Round;
      double& total = totals[{&math, instruction.op}];
      total = standsAlone ? total + runs : std::max(total, runs);
      if (total / profile.warps <= math.runs) continue;
      math.runs = total / profile.warps;
      math.lanes = profile.blockLanes[program_.blockOf[at]] / runs;
    }
    return lines;
  }
};

bool isInCode(const MathCall& math, const UniformMath& uniform, double warps) {
  if (math.function == "sqrt" || math.function == "rsqrt") return uniform.root;
  if (math.function == "/") return uniform.division;
  const bool isExpanded =
      math.function.starts_with("exp") || math.function.starts_with("log") || math.function == "pow";
  return isExpanded && (uniform.exponential || uniform.instructions >= kExpansionLength * uniform.runs * warps);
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
    const UniformMath uniform = run.seen<UniformLines>().between(range.begin.file, math.statementLine, range.endLine);
    const double threads = uniform.lanes * profile.warps;
    const auto written = std::ranges::count_if(subject.kernel->facts->mathCalls, [&](const MathCall& other) {
      return other.function == math.function && other.statementLine == math.statementLine && !other.variesByThread;
    });
    const bool repeats = uniform.runs >= 2 * static_cast<double>(written);
    if (uniform.runs < 0.5 || uniform.lanes < 8 || threads < kFewestThreads ||
        !isInCode(math, uniform, profile.warps) ||
        uniform.instructions < instructions * (repeats ? kShareInLoop : kShareOnce) ||
        !reported.emplace(range.begin.file, math.statementLine).second) {
      continue;
    }
    Finding& finding = report(findings, Severity::Warning, range,
                              fmt::format("every thread computes the same {}",
                                          math.function == "/" ? "quotient" : "'" + math.function + "'"));
    finding.label = fmt::format("{:.0f}% of the kernel's instructions", 100 * uniform.instructions / instructions);
    if (repeats) finding.label += fmt::format(", {} in each thread", counted(uniform.runs, "time"));
    finding.help = repeats ? "compute these values once on the host, and pass them in an array"
                           : "compute it once on the host, and pass the result as an argument";
    finding.worth = worthOf(subject, {.instructions = uniform.instructions, .fp64 = uniform.fp64});
  }
}

}  // namespace

UniformMath UniformLines::between(const std::string& file, int firstLine, int lastLine) const {
  UniformMath sum;
  for (auto line = byLine.lower_bound({file, firstLine});
       line != byLine.end() && line->first <= std::pair(file, lastLine); ++line) {
    const UniformMath& part = line->second;
    sum.instructions += part.instructions;
    sum.fp64 += part.fp64;
    if (part.runs > sum.runs) sum.lanes = part.lanes;
    sum.runs = std::max(sum.runs, part.runs);
    sum.root |= part.root;
    sum.division |= part.division;
    sum.exponential |= part.exponential;
  }
  return sum;
}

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
    .onLaunch = check,
    .watchers = {watchWith<UniformMathFinder>}};

}  // namespace gpuadvise::rules
