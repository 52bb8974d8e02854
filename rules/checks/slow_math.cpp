#include <cmath>

#include "rules/reporting.h"
#include "rules/watch/sights.h"

namespace gpuadvise::rules {
namespace {

constexpr double kShareOfPower = 0.8;  // of the instructions of its statement
constexpr double kShareOfRoot = 0.5;

struct CheapForm {
  std::string text;
  bool mechanical = true;
  bool needsVariable = false;
};

std::optional<CheapForm> cheapFormOf(const MathCall& math) {
  if (math.constant || math.operands.size() != 2) return std::nullopt;
  const auto call = [&](const std::string& function, const Snippet& operand) {
    const std::string name = function + (math.singlePrecision && !math.generic ? "f" : "");
    // The host's C++ library need not have rsqrt and exp10.
    const bool exists = !math.runsOnHost || function == "sqrt" || function == "exp2";
    const bool converts = math.widensOperand && !math.singlePrecision && math.rewritable;
    return CheapForm{fmt::format("{}({})", name, converts ? "double(" + operand.text + ")" : operand.text),
                     math.rewritable && exists && !math.hiddenFunctions.contains(name)};
  };
  if (math.function == "/")
    return math.rootBelow && math.constantBase == 1 ? std::optional(call("rsqrt", *math.rootBelow)) : std::nullopt;
  if (math.function != "pow") return std::nullopt;
  if (math.constantBase == 2) return call("exp2", math.operands[1]);
  if (math.constantBase == 10) return call("exp10", math.operands[1]);
  if (math.constantExponent == 0.5) return call("sqrt", math.operands[0]);
  if (math.constantExponent == -0.5) return call("rsqrt", math.operands[0]);
  const double exponent = math.constantExponent.value_or(0);
  const double count = std::abs(exponent);
  if (count < 1 || count > 8 || (exponent != std::round(exponent) && exponent != 1.5)) return std::nullopt;
  const std::string base = math.firstOperandIsSimple ? math.operands[0].text : "x";
  std::vector<std::string> factors(static_cast<std::size_t>(count), base);
  if (math.widensOperand && !math.singlePrecision) factors[0] = "double(" + base + ")";
  const CheapForm root = call("sqrt", {.text = base});
  if (exponent == 1.5) factors.push_back(root.text);
  const std::string product = fmt::format("({})", fmt::join(factors, " * "));
  return CheapForm{exponent > 0 ? product : "(1 / " + product + ")",
                   math.rewritable && math.firstOperandIsSimple && (exponent != 1.5 || root.mechanical),
                   !math.firstOperandIsSimple};
}

void check(const Subject& subject, Findings& findings) {
  const Profile& profile = subject.launch->run.profile;
  std::map<std::pair<std::string, int>, std::size_t> byStatement;
  Remedy all;
  for (const MathCall& math : subject.kernel->facts->mathCalls) {
    const std::optional<CheapForm> form = cheapFormOf(math);
    if (!form) continue;
    const StatementProfile statement =
        statementsIn(profile, math.code.range.begin.file, math.statementLine, math.code.range.endLine);
    const UniformMath uniform = subject.launch->run.seen<UniformLines>().between(
        math.code.range.begin.file, math.statementLine, math.code.range.endLine);
    // What is the same in every thread is better not computed there at all.
    if (statement.instructions == 0 || (!math.variesByThread && uniform.instructions > 0.5 * statement.instructions))
      continue;
    const std::optional<Fix> fix =
        form->mechanical ? replaceText(math.code, form->text, "use the cheap form", false) : std::nullopt;
    const auto [earlier, isFirst] =
        byStatement.try_emplace({math.code.range.begin.file, math.statementLine}, findings.size());
    if (!isFirst) {
      std::optional<Fix>& joint = findings[earlier->second].fix;
      const auto endOf = [](const Range& range) { return std::pair(range.endLine, range.endColumn); };
      if (joint && fix &&
          std::pair(math.code.range.begin.line, math.code.range.begin.column) >= endOf(joint->edits.back().range))
        joint->edits.push_back(fix->edits[0]);
      continue;
    }
    const bool isPower = math.function == "pow";
    Finding& finding =
        report(findings, Severity::Warning, math.code.range,
               isPower ? fmt::format("'pow' with a constant {} runs the general algorithm",
                                     math.constantExponent ? "exponent" : "base")
                       : std::string("a square root and a division stand where one reciprocal root would do"));
    finding.help =
        fmt::format("write '{}'{}", form->text, form->needsVariable ? ", with the base in a variable x" : "");
    finding.fix = fix;
    const double share = isPower ? kShareOfPower : kShareOfRoot;
    finding.worth = worthOf(subject, {.instructions = share * statement.instructions, .fp64 = share * statement.fp64});
    all.instructions += share * statement.instructions;
    all.fp64 += share * statement.fp64;
  }
  priceTogether(subject, all, findings);
}

}  // namespace

extern const Rule slow_math;
const Rule slow_math{
    .info = {.name = "slow-math",
             .category = Category::Arithmetic,
             .severity = Severity::Warning,
             .summary = "A general math function does a job that has a cheap form",
             .explanation = R"(`pow` handles every base and exponent, and takes dozens of instructions even for a
square. `1 / sqrt(x)` is two slow operations where `rsqrt(x)` is one fast one. The cheap forms can differ in the last
bits, and for -0 and infinities, so their fixes need `--unsafe-fixes`.

A fix keeps the type of the result. There is none where the constant is a macro, a variable or a template parameter,
where a template argument decides a type, or where the kernel rounds the result to a whole number. Code that also
runs on the host gets no `rsqrt` or `exp10`.)",
             .bad = R"(__global__ void energy(const float* v, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float speed = v[i];
  out[i] = powf(speed, 2.0f);
}

void run(const float* v, float* out) { energy<<<4096, 256>>>(v, out); }
)",
             .good = R"(__global__ void energy(const float* v, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float speed = v[i];
  out[i] = speed * speed;
}

void run(const float* v, float* out) { energy<<<4096, 256>>>(v, out); }
)",
             .fixable = true},
    .onLaunch = check};

}  // namespace gpuadvise::rules
