#include <algorithm>

#include "rules/evidence.h"

namespace gpuadvise::rules {
namespace {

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
    const std::optional<IndexOverflow> overflow = site.overflow ? site.overflow : hiddenOverflow(site, facts);
    if (!overflow) continue;
    const Evidence evidence =
        runEvidence(subject) | site.addressEvidence | launch.evidence.grid | groundIf(!site.overflow, Ground::Estimate);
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
    .onLaunch = checkLaunch};

}  // namespace gpuadvise::rules
