#include "analyzer/solver/terms.h"
#include "rules/host/steps.h"

namespace gpuadvise::rules {
namespace {

/// The symbols of some values, and the variables and macros among their known parts.
std::set<const Expr*> namedParts(std::span<const Value> values) {
  std::set<const Expr*> parts;
  for (const Value& value : values) {
    visit(value, [&](const Expr& node) {
      const bool isLeaf = node.op == Op::Symbol || (!node.name.empty() && origin(node).op == Op::Constant);
      if (isLeaf) parts.insert(&origin(node));
      return !isLeaf;
    });
  }
  return parts;
}

/// Whether it is made of the same variables as the others, with nothing in it that could be an element's size.
bool isPlainCountIn(const Value& count, std::span<const Value> others, std::int64_t elementBytes) {
  bool scales = false;
  visit(count, [&](const Expr& node) {
    const auto isSize = [&](const Value& factor) { return factor->known == elementBytes; };
    scales |= node.op == Op::Div || node.op == Op::Shl || (node.op == Op::Mul && llvm::any_of(node.operands, isSize));
    return !scales;
  });
  const std::set<const Expr*> parts = namedParts({&count, 1});
  return !scales && !parts.empty() && std::ranges::includes(namedParts(others), parts);
}

/// Whether a relation between two values holds at odd and at round sizes of their symbols.
bool holdsThroughout(const Value& one, const Value& other, llvm::function_ref<bool(Number, Number)> relation) {
  return llvm::all_of(std::array{1009, 4096}, [&](int step) {
    int size = 0;
    Bindings sizes;
    for (const Value& symbol : solver::symbolsOf(solver::Term(one) + other)) {
      if (symbol->type.bits > 16) sizes[symbol.get()] = size += step;
    }
    Evaluator evaluate(sizes);
    return relation(evaluate(one), evaluate(other));
  });
}

/// A launch that goes through as many elements of the buffer as the step counts bytes.
const HostStep* launchOverElements(const Subject& subject, const HostTrace& trace, const HostStep& step,
                                   const BufferUse& use) {
  for (const HostStep& other : trace.steps) {
    if (other.kind != StepKind::Launch || !names(other, use.object) || excludeEachOther(step, other)) continue;
    const LaunchAnalysis* launch = launchOf(subject.target, other).launch;
    if (launch == nullptr || !isPlainCountIn(step.bytes, other.sizes, use.elementBytes)) return nullptr;
    const auto elements = static_cast<double>(Evaluator(launch->run.bindings)(step.bytes));
    for (const AccessSite& site : launch->run.sites) {
      if (site.object == use.object && site.basis <= Basis::Estimated && elements > 1 &&
          std::abs(static_cast<double>(site.highestOffset) / (elements * static_cast<double>(use.elementBytes)) - 1) <
              0.05)
        return &other;
    }
    return nullptr;
  }
  return nullptr;
}

bool checkElements(const Subject& subject, const HostTrace& trace, const HostStep& step, const BufferUse& use,
                   Findings& findings) {
  const HostBuffer& buffer = bufferOf(trace, use);
  if (use.elementBytes <= 1 || use.offset != 0) return false;
  const bool countsBuffer = step.kind != StepKind::Allocate && buffer.bytes &&
                            isPlainCountIn(step.bytes, {&buffer.bytes, 1}, use.elementBytes) &&
                            holdsThroughout(step.bytes, buffer.bytes, [&](Number count, Number length) {
                              return count * use.elementBytes == length;
                            });
  const HostStep* launch = countsBuffer ? nullptr : launchOverElements(subject, trace, step, use);
  if (!countsBuffer && launch == nullptr) return false;
  Finding& finding =
      report(findings, Severity::Warning, step.range,
             fmt::format("'{}' is given a count of the elements of '{}', and wants bytes", step.function, use.name));
  finding.label = fmt::format("each element has {} bytes", use.elementBytes);
  if (launch != nullptr) finding.notes.push_back({"this launch goes through that many elements", launch->range.begin});
  if (countsBuffer) noteAllocation(finding, buffer);
  finding.help = "multiply the count by the size of an element";
  return true;
}

bool checkFit(const HostTrace& trace, const HostStep& step, const BufferUse& use, Findings& findings) {
  const HostBuffer& buffer = bufferOf(trace, use);
  if (step.kind == StepKind::Allocate || !buffer.bytes || !use.offset) return false;
  const bool isKnown = step.bytes->known && buffer.bytes->known;
  const std::vector<Value> symbols = solver::symbolsOf(step.bytes);
  const auto isTested = [&](const Value& guard) {
    return !guard->known &&
           llvm::any_of(symbols, [&](const Value& symbol) { return solver::mentions(guard, symbol.get()); }) &&
           !holdsThroughout(guard, step.bytes, [](Number holds, Number) { return holds != 0; });
  };
  if (!std::ranges::is_permutation(symbols, solver::symbolsOf(buffer.bytes)) || llvm::any_of(step.guards, isTested) ||
      llvm::any_of(symbols, [](const Value& symbol) { return symbol->kind != SymbolKind::Size; }) ||
      !holdsThroughout(step.bytes, buffer.bytes,
                       [&](Number count, Number length) { return *use.offset + count > length; }))
    return false;
  Finding& finding =
      report(findings, severityOf(Claim::Fault, pathEvidence(step) | groundIf(!isKnown, Ground::Condition)).value(),
             step.range,
             fmt::format("'{}' {} past the end of '{}'", step.function, use.writes ? "writes" : "reads",
                         buffer.name.empty() ? use.name : buffer.name));
  if (isKnown) {
    finding.label =
        fmt::format("it ends at byte {} of {}", grouped(static_cast<double>(*use.offset + *step.bytes->known)),
                    grouped(static_cast<double>(*buffer.bytes->known)));
  }
  noteAllocation(finding, buffer);
  finding.help = "use one count of bytes for the allocation and for this call";
  return true;
}

void check(const Subject& subject, Findings& findings) {
  for (const HostTrace& trace : subject.target.source->traces) {
    Causes<std::int64_t> buffers;
    std::set<Range> reported;
    for (const HostStep& step : trace.steps) {
      if (!step.bytes || step.kind == StepKind::Touch || reported.contains(step.range)) continue;
      if (step.countsPointer) {
        report(findings, Severity::Warning, step.range,
               fmt::format("'{}' is given the size of a pointer", step.function))
            .help = "give it the size of what the pointer leads to";
        reported.insert(step.range);
        continue;
      }
      for (const BufferUse& use : step.uses) {
        if (use.name.empty() || use.object == 0 ||
            !(checkFit(trace, step, use, findings) || checkElements(subject, trace, step, use, findings)))
          continue;
        buffers.foldLast(findings, use.object);
        reported.insert(step.range);
        break;
      }
    }
  }
}

}  // namespace

extern const Rule byte_count;
const Rule byte_count{
    .info = {.name = "byte-count",
             .category = Category::Correctness,
             .severity = Severity::Error,
             .summary = "A count of elements stands where bytes are meant, or a copy does not fit its buffer",
             .explanation = R"(`cudaMalloc`, `cudaMemcpy` and `cudaMemset` count bytes. With a count of elements they
cover a part of the data, and report no error.

A count is taken for elements where the buffer was allocated with that many, or a launch goes through that many. A copy
or a fill must also fit each buffer whose length is in sight: that is an error at known sizes, and a warning where the
two counts are made of the same variables.)",
             .bad = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, const float* host, int n) {
  cudaMemcpy(x, host, n, cudaMemcpyHostToDevice);
  twice<<<n / 256 + 1, 256>>>(x, n);
}
)",
             .good = R"(__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

void run(float* x, const float* host, int n) {
  cudaMemcpy(x, host, n * sizeof(float), cudaMemcpyHostToDevice);
  twice<<<n / 256 + 1, 256>>>(x, n);
}
)"},
    .onFile = check};

}  // namespace gpuadvise::rules
