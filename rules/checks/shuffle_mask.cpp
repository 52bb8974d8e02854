#include <llvm/ADT/SetVector.h>

#include "analyzer/machine/exchange.h"
#include "rules/sizes/witnesses.h"
#include "rules/watch/watching.h"

namespace gpuadvise::rules {
namespace {

using ir::Op;

struct Absence {
  Location location;
  bool waitsElsewhere = false;  // otherwise the lane has left, and its value is read
  bool byData = false;
  int thread = 0;  // that arrives
  int lane = 0;    // that does not
  Dim3 block{};
};

struct Absences : std::vector<Absence> {};

class MaskWatcher : public Watcher {
 public:
  using Watcher::Watcher;

  void onMeeting(const WarpState& warp, const machine::Meeting& meeting) override {
    if (!found_.empty() || warp.drifted || warp.cutShort || warp.adrift || warp.estimated ||
        (meeting.mask == machine::kAllLanes && !warp.scattered))
      return;
    const ir::Instruction& instruction = program_.instructions[meeting.at];
    const machine::Register& members = meeting.registers.read(instruction.sources.back(), 3);
    const int leader = machine::firstLane(meeting.mask);
    if (!members.isKnown(meeting.mask)) return;
    const auto named = static_cast<Mask>(members.lanes[leader]);
    Absence absence{program_.locationOf(meeting.at), false, !warp.open.empty(),
                    warp.firstThread + leader,       0,     warp.block->index};
    if (absence.byData) {
      if (named == machine::kAllLanes && instruction.sources.back().isImmediate() &&
          isPartedByData(warp, meeting, absence))
        found_.push_back(absence);
      return;
    }
    const Mask absent = named & ~meeting.mask;
    // The other side of the branch may have had its turn already.
    Mask& before = arrived_(warp, static_cast<int>(instruction.op));
    if (absent == 0 || (absent & std::exchange(before, meeting.mask)) != 0 ||
        (absent & meeting.waiting([&](int block) { return aheadOf(block, meeting.at) == Ahead::Same; })) != 0)
      return;
    const Mask stuck = absent & meeting.waiting([&](int block) { return aheadOf(block, meeting.at) == Ahead::Wait; });
    const Mask missed = stuck != 0 ? stuck : absent & laneRead(instruction, meeting, leader);
    absence.waitsElsewhere = stuck != 0;
    absence.lane = machine::firstLane(missed);
    if (missed != 0) found_.push_back(absence);
  }

  std::any finish(const Run& /*run*/) override { return std::move(found_); }

  std::string fault(const Profile& /*profile*/) const override {
    return found_.empty() ? "" : "a mask would name lanes that do not arrive";
  }

 private:
  enum class Ahead : std::uint8_t { Exit, Wait, Same };

  /// What lanes at the start of a block come to first. An instruction of the same kind on their own way meets this one.
  Ahead aheadOf(int start, int at) {
    const auto [entry, isNew] = ahead_.try_emplace({start, at}, Ahead::Exit);
    llvm::SetVector<int> blocks;
    blocks.insert(start);
    for (std::size_t next = 0; isNew && next < blocks.size(); ++next) {
      const ir::Block& block = program_.blocks[blocks[next]];
      const auto code = std::span(program_.instructions).subspan(block.body, block.end - block.body);
      const auto first =
          llvm::find_if(code, [](const ir::Instruction& each) { return each.namesLanes() || each.op == Op::Barrier; });
      if (first == code.end()) {
        blocks.insert_range(block.successors);
      } else {
        entry->second = std::max(entry->second, first->op == program_.instructions[at].op ? Ahead::Same : Ahead::Wait);
      }
    }
    return entry->second;
  }

  /// Whether a shuffle's result is used whatever the lane: nothing chooses between it and something else.
  bool isAlwaysUsed(int reg, int block, int depth) const {
    const auto& users = program_.registers[reg].users;
    return !users.empty() && llvm::all_of(users, [&](int user) {
      const ir::Instruction& next = program_.instructions[user];
      if (next.op == Op::Copy) return true;
      if (next.op == Op::Select || next.guard.exists() ||
          (depth == 0 && next.op != Op::Phi && program_.blockOf[user] != block))
        return false;
      return depth == 1 || !next.isPure() || isAlwaysUsed(next.results[0], block, depth + 1);
    });
  }

  /// The lane whose value the first lane takes. A reduction ends in that lane, so it is the one that counts.
  Mask laneRead(const ir::Instruction& instruction, const machine::Meeting& meeting, int lane) const {
    if (instruction.op != Op::Shuffle || !isAlwaysUsed(instruction.results[0], program_.blockOf[meeting.at], 0))
      return 0;
    const machine::Register& distance = meeting.registers.read(instruction.sources[1], 1);
    const machine::Register& control = meeting.registers.read(instruction.sources[2], 2);
    bool inRange = false;
    const int source =
        machine::shuffleSource(instruction.combiner, lane, distance.lanes[lane], control.lanes[lane], inRange);
    return distance.isKnown(meeting.mask) && control.isKnown(meeting.mask) ? Mask{1} << source : 0;
  }

  /// Whether it compares what each lane has loaded for itself from the kernel's input.
  bool testsOwnData(const ir::Operand& condition) const {
    constexpr std::size_t kLongestSlice = 64;
    llvm::SetVector<const ir::Instruction*> slice;
    const auto add = [&](const ir::Operand& source) {
      if (source.isRegister() && (program_.dependenceOf(source) & ir::kOnData) != 0)
        slice.insert(program_.definitionOf(source));
    };
    add(condition);
    for (std::size_t next = 0; next < slice.size(); ++next) {
      const ir::Instruction& source = *slice[next];
      if (source.op <= Op::Phi) source.forEachOperand(add);
      if (next == kLongestSlice ||
          (source.op > Op::Phi && (source.op != Op::Load || source.space != ir::StateSpace::Global)))
        return false;
    }
    return true;
  }

  bool isPartedByData(const WarpState& warp, const machine::Meeting& meeting, Absence& absence) {
    const int here = program_.blockOf[meeting.at];
    const auto parts = [&](const machine::OpenBranch& branch) {
      const ir::Block& from = program_.blocks[branch.block];
      const auto leadsHere = [&](int to) {
        return program_.dominates(to, here) && program_.blocks[to].predecessors.size() == 1;
      };
      if (!branch.scattered || from.successors.size() != 2 || llvm::count_if(from.successors, leadsHere) != 1 ||
          !testsOwnData(program_.terminatorOf(branch.block).sources[0]))
        return false;
      const Ahead other = aheadOf(from.successors[leadsHere(from.successors[0]) ? 1 : 0], meeting.at);
      absence.waitsElsewhere = other == Ahead::Wait;
      const int leader = machine::firstLane(meeting.mask);
      return other == Ahead::Wait ||
             (other == Ahead::Exit &&
              (laneRead(program_.instructions[meeting.at], meeting, leader) & ~(Mask{1} << leader)) != 0);
    };
    return llvm::any_of(warp.open, parts);
  }

  std::map<std::pair<int, int>, Ahead> ahead_;
  machine::PerWarp<Mask> arrived_;  // for each kind: the lanes of the last one that lacked some
  Absences found_;
};

std::string messageFor(const Absence& absence) {
  return absence.waitsElsewhere ? "the mask names lanes that do not come here, and wait somewhere else"
                                : "the shuffle reads a lane that does not come here";
}

void addEvidence(Finding& finding, const Absence& absence, const std::string& sizes) {
  finding.label = absence.byData ? "each lane's own data decides whether it does"
                                 : fmt::format("{}thread {} is here, and lane {} of its warp is not", sizes,
                                               absence.thread, absence.lane);
  finding.help = absence.waitsElsewhere
                     ? "take the mask from __ballot_sync before the branch, or move the call out of the branch"
                     : "let every lane of the warp take part, those without work with a neutral value";
}

void check(const Subject& subject, Findings& findings) {
  const Run& run = subject.launch->run;
  for (const Absence& absence : run.seen<Absences>()) {
    const LaunchEvidence& launch = subject.launch->evidence;
    const Evidence evidence = launch.block | groundIf(!absence.byData && !absence.waitsElsewhere, launch.sizes());
    Finding& finding = report(findings, concernSeverity(evidence), Range{absence.location}, messageFor(absence));
    addEvidence(finding, absence, "");
    finding.witness = witnessOf(run, absence.block, machine::threadAt(run.block, absence.thread));
  }
  if (!findings.empty() ||
      llvm::none_of(subject.sizes->program().instructions, std::mem_fn(&ir::Instruction::namesLanes)))
    return;
  for (const auto& [proposal, partial] : subject.sizes->partialBlocks()) {
    for (const Absence& absence : partial.seen<Absences>()) {
      FaultAtSizes fault(subject, proposal);
      fault.contradicts = fault.needsWholeBlocks(subject);
      fault.isEverywhere = false;
      fault.witness.thread = machine::threadAt(partial.block, absence.thread);
      Finding& finding = report(subject, findings, Claim::Concern, fault, Range{absence.location}, messageFor(absence));
      addEvidence(finding, absence, "with " + witnessText(fault.witness) + ", ");
      return;
    }
  }
}

}  // namespace

extern const Rule shuffle_mask;
const Rule shuffle_mask{
    .info = {.name = "shuffle-mask",
             .category = Category::Correctness,
             .severity = Severity::Warning,
             .summary = "A *_sync mask names lanes that do not arrive",
             .explanation =
                 R"(Every lane in the mask of a shuffle, a vote or `__syncwarp` must carry it out, unless it has
exited. A lane that waits at a barrier instead may hang the block. A shuffle that reads an absent lane gets an undefined
value.

Lanes that an index, a size or their own input keeps away are found. Lanes that only exit are left alone unless the first
lane reads one of them, and so are two calls of one kind on the two sides of a branch.)",
             .bad = R"(__global__ void sum(const float* x, float* sums, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = x[i];
  for (int step = 16; step > 0; step /= 2) v += __shfl_down_sync(0xffffffff, v, step);
  if (i % 32 == 0) sums[i / 32] = v;
}

void run(const float* x, float* sums, int n) { sum<<<(n + 255) / 256, 256>>>(x, sums, n); }
)",
             .good = R"(__global__ void sum(const float* x, float* sums, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = i < n ? x[i] : 0.0f;
  for (int step = 16; step > 0; step /= 2) v += __shfl_down_sync(0xffffffff, v, step);
  if (i % 32 == 0 && i < n) sums[i / 32] = v;
}

void run(const float* x, float* sums, int n) { sum<<<(n + 255) / 256, 256>>>(x, sums, n); }
)"},
    .onLaunch = check,
    .watchers = {watchWith<MaskWatcher>}};

}  // namespace gpuadvise::rules
