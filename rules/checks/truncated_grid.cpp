#include <algorithm>

#include "rules/evidence.h"
#include "rules/launch_shape.h"

namespace gpuadvise::rules {
namespace {

constexpr const char* kHelp = "round up: (size + block - 1) / block";

const Expr* integerQuotient(const Expr& value) {
  const Expr& node = origin(value);
  return node.op == Op::Div && !node.type.isReal ? &node : nullptr;
}

bool leavesRemainder(const Expr& quotient) {
  return quotient.known && *quotient.known * *quotient.operands[1]->known != *quotient.operands[0]->known;
}

/// `(n + block - 1) / block`, which a `ceil` around it does not harm.
bool roundsUp(const Expr& quotient) {
  const Op top =
      quotient.operands[0]->op == Op::Convert ? quotient.operands[0]->operands[0]->op : quotient.operands[0]->op;
  return top == Op::Add || top == Op::Sub;
}

void checkCeil(const Subject& subject, const Value& side, Findings& findings) {
  visit(side, [&](const Expr& node) {
    const Expr* quotient = node.op == Op::Ceil ? integerQuotient(*node.operands[0]) : nullptr;
    if (quotient == nullptr || roundsUp(*quotient)) return true;
    const bool harmless = subject.kernel->code.readsGridSize || (quotient->known && !leavesRemainder(*quotient));
    Finding& finding = report(findings, harmless ? Severity::Note : Severity::Warning, node.range,
                              "the integer division rounds down before 'ceil' sees it");
    finding.label =
        harmless ? "no element is lost in this launch" : "elements after the last whole block get no thread";
    noteParts(finding, subject.launch->run, quotient->operands[0]);
    finding.help = kHelp;
    return false;
  });
}

/// A kernel with no guard, whose stores stop short of the end of a buffer of the size that was divided.
std::optional<UncoveredRange> shortStore(const LaunchAnalysis& launch) {
  const Expr* quotient = integerQuotient(*launch.site->grid[0]);
  if (quotient == nullptr || !leavesRemainder(*quotient) || launch.evidence.all().isAssumed() ||
      launch.evidence.path.restsOn(Ground::Condition))
    return std::nullopt;
  const std::int64_t size = Evaluator::toInteger(*quotient->operands[0]->known);
  const std::int64_t threads = launch.run.grid[0] * launch.run.block[0];
  for (const AccessSite& site : launch.run.sites) {
    const auto buffer = launch.site->bufferBytes.find(site.object);
    if (site.kind == AccessKind::Store && threads < size && site.highestOffset == threads * site.bytesPerLane &&
        buffer != launch.site->bufferBytes.end() && buffer->second->known == size * site.bytesPerLane) {
      return UncoveredRange{site.location, 0, threads, size};
    }
  }
  return std::nullopt;
}

void check(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  for (const Value& side : launch.site->grid) checkCeil(subject, side, findings);
  const bool warned = std::ranges::count(findings, Severity::Warning, &Finding::severity) > 0;
  if (warned || !launch.inSource || looksSwapped(launch)) return;
  // A gap of whole blocks with a grid that is not a quotient may be a deliberate part of the work.
  const auto isRemainder = [&](const UncoveredRange& range) {
    return range.size - range.threads < launch.run.block[range.dimension];
  };
  const auto isUnintended = [&](const UncoveredRange& range) {
    const bool isNamed = std::ranges::count(launch.run.values, range.size, &NamedValue::value) > 0;
    if (range.size == range.threads + 1 && !isNamed) return false;  // the guard is `i <= n`
    return isRemainder(range) ||
           (!launch.site->insideLoop && origin(*launch.site->grid[range.dimension]).op != Op::Sub);
  };
  std::vector<UncoveredRange> gaps = launch.run.profile.uncovered;
  if (gaps.empty() && subject.kernel->launches.size() == 1) {
    if (const std::optional<UncoveredRange> store = shortStore(launch)) gaps.push_back(*store);
  }
  const auto gap = std::ranges::find_if(gaps, isUnintended);
  if (gap != gaps.end()) {
    // The elements that are left out may be meant to be.
    const Evidence evidence = launch.evidence.sizes() | launch.evidence.block | Ground::Condition;
    const std::optional<Severity> severity = judge(subject, Claim::Fault, evidence, "the grid falls short", gap->guard);
    if (!severity) return;
    Finding& finding =
        report(findings, *severity, launchRange(subject),
               fmt::format("the grid covers {} of {} elements in {}, so the last {} get no thread",
                           grouped(static_cast<double>(gap->threads)), grouped(static_cast<double>(gap->size)),
                           "xyz"[gap->dimension], grouped(static_cast<double>(gap->size - gap->threads))));
    finding.notes.push_back({"the kernel takes one element for each thread", gap->guard});
    noteValue(finding, launch.run, gap->size);
    finding.help = kHelp;
  } else if (gaps.empty() && findings.empty() && launch.awkward && !launch.awkward->profile.uncovered.empty() &&
             isRemainder(launch.awkward->profile.uncovered[0])) {
    const UncoveredRange& range = launch.awkward->profile.uncovered[0];
    Finding& finding = report(findings, Severity::Note, launchRange(subject),
                              fmt::format("the last elements get no thread unless {} is a multiple of {}",
                                          awkwardNames(launch), launch.run.block[range.dimension]));
    finding.notes.push_back({"the kernel's guard expects a partial block", range.guard});
    finding.help = kHelp;
  }
}

}  // namespace

extern const Rule truncated_grid;
const Rule truncated_grid{
    .info = {.name = "truncated-grid",
             .category = Category::Launch,
             .severity = Severity::Warning,
             .summary = "The grid is rounded down, so the last elements get no thread",
             .explanation = R"(`n / block` on integers rounds down, and `ceil(n / block)` comes too late to help. The
elements after the last whole block are never processed, and nothing reports it.

The finding is given for `ceil` of an integer quotient, and where the kernel tests its index against a size that no
thread of the grid reaches. It is a note where only some sizes leave elements out.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x) {
  int n = 1000000;
  twice<<<ceil(n / 256), 256>>>(x, n);
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x) {
  int n = 1000000;
  twice<<<(n + 255) / 256, 256>>>(x, n);
}
)"},
    .onLaunch = check};

}  // namespace gpuadvise::rules
