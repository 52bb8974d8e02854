#include <algorithm>

#include "rules/reporting.h"
#include "rules/watch/sights.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

using ir::Op;

/// The instructions that a value is a sum or a product of, as far as they have that width.
std::vector<int> linearSlice(const ir::Program& program, const ir::Operand& value, int bits) {
  constexpr std::size_t kLongest = 48;
  std::vector<int> slice;
  const auto add = [&](const ir::Operand& operand) {
    if (!operand.isRegister() || program.registers[operand.index].bits != bits || slice.size() >= kLongest) return;
    if (const int at = program.registers[operand.index].definition; std::ranges::count(slice, at) == 0)
      slice.push_back(at);
  };
  add(value);
  for (std::size_t next = 0; next < slice.size();) {
    const int at = slice[next++];
    const ir::Instruction& step = program.instructions[at];
    // Any other choice may be the very test that keeps a wrong address from being used.
    const bool isCarried =
        step.op == Op::Phi && program.blocks[program.blockOf[at]].predecessors.back() >= program.blockOf[at];
    if (isCarried || step.changesSpace() || (step.op >= Op::Add && step.op <= Op::Mul) || step.op == Op::Shl)
      step.forEachOperand(add);
  }
  return slice;
}

/// The known lanes that lie outside [INT32_MIN, top). 32-bit sums and products keep their carries for this.
Mask lanesBeyond(const machine::Register& value, std::int64_t top) {
  Mask mask = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const auto exact = static_cast<std::int64_t>(value.lanes[lane]);
    mask |= Mask{exact >= top || exact < INT32_MIN} << lane;
  }
  return mask & ~value.unknown;
}

/// Finds the first of some instructions whose result is too large.
struct FirstTooLarge : machine::Observer {
  std::vector<int> candidates;
  std::optional<int> found;

  std::vector<int> watchedValues() const override { return candidates; }
  void onValue(const WarpState& /*warp*/, int at, const machine::Sources& /*in*/, const machine::Register& out,
               Mask mask) override {
    if ((!found || at < *found) && (lanesBeyond(out, std::int64_t{1} << 31) & mask) != 0) found = at;
  }
};

/// Looks for a 32-bit value that did not fit where it is widened on its way into an address.
class OverflowWatcher : public Watcher {
 public:
  using Watcher::Watcher;

  std::vector<int> watchedValues() const override {
    std::vector<int> widenings;
    for (int at = 0; at < std::ssize(program_.instructions) && watched_.purpose != Watched::Purpose::OtherBlock; ++at) {
      const ir::Instruction& each = program_.instructions[at];
      if (each.op == Op::Resize && each.type.bits == 64 && each.sourceType.bits == 32 &&
          each.sourceType.kind != ir::Type::Kind::Bits)
        widenings.push_back(at);
    }
    return widenings;
  }

  void onValue(const WarpState& warp, int at, const machine::Sources& in, const machine::Register& /*out*/,
               Mask mask) override {
    const Mask lanes =
        mask & lanesBeyond(*in[0], std::int64_t{1} << (program_.instructions[at].sourceType.isSigned() ? 31 : 32));
    if (lanes == 0 && wraps_.empty()) return;
    if (lanes == 0) {
      wraps_.erase({warp.serial, at});
    } else {
      wraps_[{warp.serial, at}] = {at, lanes, in[0]->lanes};
    }
  }

  void onAccess(const WarpState& warp, const machine::Access& access) override {
    if (wraps_.empty() || !access.isKnown() || warp.isDoubtful() || warp.drifted || !access.maskIsCertain ||
        found_.contains(access.index))
      return;
    const auto [slice, isNew] = slices_.try_emplace(access.at);
    if (isNew) slice->second = linearSlice(program_, access.instruction.address, 64);
    for (const int at : slice->second) {
      const auto wrap = wraps_.find({warp.serial, at});
      if (wrap != wraps_.end() && (wrap->second.lanes & access.mask) != 0)
        (found_[access.index] = wrap->second).lanes &= access.mask;
    }
  }

  void endBlock(const BlockRun& /*block*/) override { wraps_.clear(); }

  std::any finish(const Run& /*run*/) override {
    ByAccess<IndexOverflow> overflows;
    std::map<int, int> culprits;
    for (const auto& [access, wrap] : found_) {
      if (!culprits.contains(wrap.widening)) culprits[wrap.widening] = culpritOf(wrap.widening);
      overflows[access] = {program_.locationOf(culprits[wrap.widening]),
                           static_cast<std::int64_t>(wrap.exact[machine::firstLane(wrap.lanes)])};
    }
    return overflows;
  }

 private:
  struct Wrap {
    int widening = 0;
    Mask lanes = 0;
    machine::Lanes exact{};
  };

  int culpritOf(int widening) {
    constexpr int kMostRuns = 8;
    if (watched_.purpose != Watched::Purpose::Report || ++runs_ > kMostRuns) return widening;
    FirstTooLarge search;
    search.candidates = linearSlice(program_, program_.instructions[widening].sources[0], 32);
    machine::run(watched_.context, watched_.options, {&search});
    return search.found.value_or(widening);
  }

  std::map<std::pair<int, int>, Wrap> wraps_;  // by warp and instruction, where its last result was one
  std::map<int, std::vector<int>> slices_;
  ByAccess<Wrap> found_;
  int runs_ = 0;
};

void suggestWidening(Finding& finding, const NarrowProduct* product) {
  finding.help = "convert the first factor to a 64-bit type before multiplying";
  if (product == nullptr) return;
  const std::string cast = fmt::format(
      "static_cast<{}>({})", product->widenedTo.empty() ? "long long" : product->widenedTo, product->firstOperand.text);
  if (product->widenedTo.empty()) {
    finding.help = fmt::format("write '{}', and keep the index in a 64-bit variable", cast);
  } else if (product->isSigned || product->namesGrid || finding.severity != Severity::Note) {
    // Signed overflow is undefined, so no result rests on it. An unsigned product may be meant to wrap.
    finding.fix = replaceText(product->firstOperand, cast, "multiply in 64 bits", product->isSigned);
  }
}

/// The product on a line, with one that is widened preferred.
const NarrowProduct* productAt(const KernelFacts& facts, const Location& place) {
  const NarrowProduct* found = nullptr;
  for (const NarrowProduct& product : facts.products) {
    const Range& range = product.code.range;
    if (range.begin.file != place.file || place.line < product.statementLine || place.line > range.endLine) continue;
    if (found == nullptr || (found->widenedTo.empty() && !product.widenedTo.empty())) found = &product;
  }
  return found;
}

/// The compiler may turn a 32-bit subscript into a 64-bit pointer step. The overflow is still in the source.
std::optional<IndexOverflow> hiddenOverflow(const AccessSite& site, const KernelFacts& facts) {
  const std::int64_t index = site.highestOffset / std::max(1, site.bytesPerLane);
  if (site.expression == nullptr || site.expression->bases.size() != 1 || site.expression->structBytes > 0 ||
      site.basis != Basis::Counted || index <= UINT32_MAX || site.lowestOffset > INT32_MAX) {
    return std::nullopt;
  }
  const NarrowProduct* product = productAt(facts, site.location);
  const bool isSubscript = product != nullptr && product->widenedTo.empty() &&
                           site.expression->code.text.find(product->code.text) != std::string::npos;
  return isSubscript ? std::optional(IndexOverflow{site.location, index - 1}) : std::nullopt;
}

void checkLaunch(const Subject& subject, Findings& findings) {
  const LaunchAnalysis& launch = *subject.launch;
  const KernelFacts& facts = *subject.kernel->facts;
  for (const AccessSite& site : launch.run.sites) {
    if (site.space != Space::Global) continue;
    const auto* seen = seenAt<IndexOverflow>(launch.run, site);
    const std::optional<IndexOverflow> overflow = seen != nullptr ? *seen : hiddenOverflow(site, facts);
    if (!overflow) continue;
    const Evidence evidence = runEvidence(subject) | site.addressEvidence | launch.evidence.grid |
                              groundIf(seen == nullptr, Ground::Estimate);
    const std::optional<Severity> severity =
        judge(subject, Claim::Fault, evidence, "an index overflows", overflow->arithmetic);
    if (!severity) continue;
    const NarrowProduct* product = productAt(facts, overflow->arithmetic);
    Finding& finding =
        report(findings, *severity, product != nullptr ? product->code.range : Range{overflow->arithmetic},
               fmt::format("{} overflows 32 bits in this launch",
                           product != nullptr ? "'" + product->code.text + "'" : "the index"));
    finding.label = "the index reaches " + grouped(static_cast<double>(overflow->exact));
    finding.notes.push_back({fmt::format("{} then goes to the wrong address", describe(site)), rangeOf(site).begin});
    if (launch.inSource)
      finding.notes.push_back(
          {fmt::format("launched as <<<{}, {}>>>", launchText(launch.run.grid), launchText(launch.run.block)),
           launch.site->code.range.begin});
    suggestWidening(finding, product);
  }
  if (!launch.evidence.sizes().isAssumed()) return;
  for (const NarrowProduct& product : facts.products) {
    if (product.widenedTo.empty() || product.hasSmallFactor) continue;
    Finding& finding =
        report(findings, Severity::Note, product.code.range,
               fmt::format("'{}' is multiplied in 32 bits before it becomes '{}', so it wraps at large sizes",
                           product.code.text, product.widenedTo));
    suggestWidening(finding, &product);
  }
}

void checkHost(const Subject& subject, Findings& findings) {
  for (const HostOverflow& overflow : subject.target.source->hostOverflows) {
    Finding& finding = report(findings, Severity::Warning, overflow.product.code.range,
                              fmt::format("'{}' overflows 32 bits before it is widened", overflow.product.code.text));
    finding.label = "the product is " + grouped(overflow.exact);
    suggestWidening(finding, &overflow.product);
  }
}

}  // namespace

extern const Rule index_overflow;
const Rule index_overflow{
    .info = {.name = "index-overflow",
             .category = Category::Correctness,
             .severity = Severity::Error,
             .summary = "32-bit index arithmetic overflows",
             .explanation = R"(A product of two 32-bit integers is computed in 32 bits, even when it is then stored in
a 64-bit variable. Past 2^31, or 2^32 if it is unsigned, it wraps, and the access lands somewhere else.

It is an error where the known sizes make an address overflow. Where the sizes are assumed, a product of two run-time
values that is widened afterwards is a note. Other `int` indices are left alone.

The fix is safe for a signed product. Unsigned arithmetic is defined to wrap, so there it needs `--unsafe-fixes`, and is
left out where the product may be a hash or another term may stand for a negative number. There is none where a template
argument decides a type.)",
             .bad = R"(__global__ void clear_rows(char* data, int length) {
  size_t start = blockIdx.x * length;
  for (int i = threadIdx.x; i < length; i += blockDim.x) data[start + i] = 0;
}

void run(char* data) { clear_rows<<<500000, 256>>>(data, 16384); }
)",
             .good = R"(__global__ void clear_rows(char* data, int length) {
  size_t start = size_t(blockIdx.x) * length;
  for (int i = threadIdx.x; i < length; i += blockDim.x) data[start + i] = 0;
}

void run(char* data) { clear_rows<<<500000, 256>>>(data, 16384); }
)",
             .fixable = true},
    .onFile = checkHost,
    .onLaunch = checkLaunch,
    .watcher = watchWith<OverflowWatcher>};

}  // namespace gpuadvise::rules
