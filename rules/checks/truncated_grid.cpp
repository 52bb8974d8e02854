#include <algorithm>

#include "rules/launch_shape.h"
#include "rules/sizes/dropped_tails.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

constexpr const char* kHelp = "round up: (size + block - 1) / block";

/// A test of the thread's index against a size that no thread of the grid reaches.
struct UncoveredRange {
  Location guard;
  int dimension = 0;
  std::int64_t threads = 0;
  std::int64_t size = 0;
};

using Uncovered = std::vector<UncoveredRange>;

class CoverageWatcher : public Watcher {
 public:
  using Watcher::Watcher;

  std::vector<int> watchedValues() const override {
    std::vector<int> tests;
    if ((program_.specialsRead & ir::kOnGridSize) != 0) return tests;
    for (int at = 0; at < std::ssize(program_.instructions); ++at) {
      if (indexSide(program_.instructions[at])) tests.push_back(at);
    }
    return tests;
  }

  void onValue(const WarpState& /*warp*/, int at, const machine::Sources& in, const machine::Register& out,
               Mask mask) override {
    if (!out.isKnown(mask)) return;
    const ir::Instruction& test = program_.instructions[at];
    const int side = indexSide(test).value_or(0);
    // `i > 999` and `i >= 1000` name the same size.
    const bool inclusive = (test.relation == (ir::kLess | ir::kEqual) || test.relation == ir::kGreater) == (side == 0);
    const auto size = static_cast<std::int64_t>(ir::extend(in[1 - side]->lanes[machine::firstLane(mask)], test.type) +
                                                (inclusive ? 1 : 0));
    const int dimension = std::countr_zero(program_.dependenceOf(test.sources[side]));
    Reach& reach = reaches_.try_emplace({dimension, size}, Reach{0, at}).first->second;
    forEachLane(mask, [&](int lane) {
      reach.highest = std::max(reach.highest, static_cast<std::int64_t>(in[side]->lanes[lane]));
    });
  }

  std::any finish(const Run& run) override {
    Uncovered found;
    for (const auto& [key, reach] : reaches_) {
      const auto [dimension, size] = key;
      const std::int64_t threads = run.grid[dimension] * run.block[dimension];
      if (reach.highest == threads - 1 && size > threads && guardsEverything(reach.test))
        found.push_back({program_.locationOf(reach.test), dimension, threads, size});
    }
    return found;
  }

 private:
  struct Reach {
    std::int64_t highest = 0;
    int test = 0;
  };

  /// Which source is a global index, where the other is a size.
  std::optional<int> indexSide(const ir::Instruction& test) const {
    for (int side = 0; side < 2 && test.op == ir::Op::Compare && !ir::isEquality(test.relation); ++side) {
      const ir::Dependence index = program_.dependenceOf(test.sources[side]);
      const unsigned threads = index & ir::kOnThread;
      if (std::has_single_bit(threads) && (index & ir::kOnBlock) == threads << 3 && (index & ir::kOnData) == 0 &&
          (program_.dependenceOf(test.sources[1 - side]) & ~ir::kOnParameter) == 0) {
        return side;
      }
    }
    return std::nullopt;
  }

  /// Whether the test's branch can leave the kernel with nothing more done, and it is not in a loop.
  bool guardsEverything(int at) const {
    const ir::Instruction& test = program_.instructions[at];
    const ir::Block& block = program_.blocks[program_.blockOf[at]];
    return block.loop < 0 && block.successors.size() == 2 &&
           std::ranges::any_of(
               block.successors, [&](int to) { return program_.onlyExits(to); }) &&
           (program_.dependenceOf(test.sources[indexSide(test).value_or(0)]) & ir::kOnParameter) == 0;
  }

  std::map<std::pair<int, std::int64_t>, Reach> reaches_;  // by dimension and size
};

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
  std::vector<UncoveredRange> gaps = launch.run.seen<Uncovered>();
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
    finding.witness = witnessOf(launch.run);
    finding.help = kHelp;
  } else if (const std::optional<DroppedTail> tail =
                 gaps.empty() && findings.empty() ? findDroppedTail(subject) : std::nullopt) {
    Finding& finding = report(subject, findings, Claim::Fault, tail->fault, launchRange(subject),
                              "the last elements get no thread" + tail->fault.when());
    finding.label = fmt::format("with {}, it does no more than with {}", witnessText(tail->fault.witness),
                                grouped(static_cast<double>(tail->covered)));
    finding.notes.push_back({"this division rounds down", tail->division});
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
thread of the grid reaches. Where the size is known only at run time, the launch is run at one that
leaves a remainder and at the whole number below it. If it does no more work at the first, that is a presumption.)",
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
    .onLaunch = check,
    .watchers = {watchWith<CoverageWatcher>}};

}  // namespace gpuadvise::rules
