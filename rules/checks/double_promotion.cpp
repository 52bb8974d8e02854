#include <algorithm>

#include "rules/reporting.h"

namespace gpuadvise::rules {
namespace {

std::optional<Fix> fixFor(const std::vector<const Promotion*>& causes) {
  Fix fix{"keep the arithmetic in float", {}, true};
  for (const Promotion* promotion : causes) {
    const Edit edit{promotion->cause.range, promotion->cause.text, promotion->replacement};
    if (!promotion->cause.editable || edit.replacement.empty()) return std::nullopt;
    if (std::ranges::count(fix.edits, edit) == 0) fix.edits.push_back(edit);
    fix.safe &= promotion->exact;
  }
  return fix;
}

void check(const Subject& subject, Findings& findings) {
  std::map<Range, std::vector<const Promotion*>> byStatement;
  for (const Promotion& promotion : subject.kernel->facts->promotions)
    byStatement[promotion.statement].push_back(&promotion);
  Remedy all;
  for (const auto& [range, causes] : byStatement) {
    const StatementProfile statement =
        statementsIn(subject.launch->run.profile, range.begin.file, range.begin.line, range.endLine);
    if (statement.fp64 == 0) continue;
    const Promotion& first = *causes[0];
    Finding& finding = report(findings, concernSeverity(subject.kernel->codeEvidence), first.cause.range,
                              fmt::format("'{}' {}, so this float arithmetic runs in FP64", first.cause.text,
                                          first.isLiteral ? "is a double" : "returns a double here"));
    const double each = (statement.fp64 + statement.fp64Conversions) / subject.launch->run.profile.warps;
    finding.label = counted(std::max(1.0, each), "FP64 instruction") + " in each thread";
    finding.help = first.replacement.empty()
                       ? "give it float arguments"
                       : fmt::format("write '{}'{}", first.replacement,
                                     causes.size() > 1 ? ", and likewise in the rest of the statement" : "");
    finding.fix = fixFor(causes);
    finding.worth = worthOf(subject, {.fp64ToFp32 = statement.fp64, .fp64Conversions = statement.fp64Conversions});
    all.fp64ToFp32 += statement.fp64;
    all.fp64Conversions += statement.fp64Conversions;
  }
  priceTogether(subject, all, findings);
}

}  // namespace

extern const Rule double_promotion;
const Rule double_promotion{
    .info = {.name = "double-promotion",
             .category = Category::Arithmetic,
             .severity = Severity::Warning,
             .summary = "A literal or a call makes float arithmetic double",
             .explanation = R"(`0.1` is a double, so `x * 0.1` converts `x`, multiplies in double precision and converts
back. Most cards do that at 1/32 or 1/64 of their float rate.

Only FP64 instructions that are really in the PTX count: `x * 0.5` has none. Expressions with double data or a cast to
double are left alone.

The fix is safe for one addition, multiplication or comparison of floats and constants that a float holds exactly, and
needs `--unsafe-fixes` otherwise. There is none where the kernel rounds the result to a whole number, where a constant
loses its meaning as a float, or in a template whose type is not `float` or `double` in every instantiation.)",
             .bad = R"(__global__ void relax(float* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < 100; ++step) value = value * 0.9 + 0.1;
  x[i] = value;
}

void run(float* x) { relax<<<4096, 256>>>(x); }
)",
             .good = R"(__global__ void relax(float* x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int step = 0; step < 100; ++step) value = value * 0.9f + 0.1f;
  x[i] = value;
}

void run(float* x) { relax<<<4096, 256>>>(x); }
)",
             .fixable = true},
    .onLaunch = check};

}  // namespace gpuadvise::rules
