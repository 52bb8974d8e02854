#include "analyzer/ir/meanings/costs.h"
#include "analyzer/ir/meanings/lowering.h"
#include "analyzer/ir/meanings/modifiers.h"
#include "analyzer/ir/meanings/table.h"

// Branches, and what makes threads wait for each other.
namespace gpuadvise::ir {
namespace {

template <Op kOp>
void barrier(Lowering& l) {
  const std::vector<Group>& groups = l.form().groups;
  const int reduces = l.has("red") ? 1 : 0;
  const int given = static_cast<int>(groups.size()) - 2 * reduces;
  if (given < 1 || given > 2 || l.form().shape != std::string(groups.size(), 'x')) {
    l.giveUp();
    return;
  }
  Instruction wait{.op = kOp};
  wait.sources = {l.item(reduces, kU32).operand,
                  given == 2 ? l.item(reduces + 1, kU32).operand : Operand::immediate(0)};
  if (reduces != 0) wait.sources.push_back(l.item(groups.back().first, kPredicate).operand);
  l.emitEffect(std::move(wait), reduces != 0 ? groups[0] : Group{});
}

void onMbarrier(Lowering& l, Op op, int addressAt, llvm::ArrayRef<Operand> sources) {
  Instruction instruction{.op = op, .space = spaceOf(l.form())};
  l.setAddress(instruction, addressAt);
  instruction.sources.assign(sources.begin(), sources.end());
  l.emitEffect(std::move(instruction), addressAt > 0 ? l.form().groups[0] : Group{});
}

Operand operandAt(Lowering& l, int group) { return l.item(l.form().groups[group].first, kU32).operand; }

void initialise(Lowering& l) {
  if (l.requireAddressAt(0, 2)) onMbarrier(l, Op::MbarrierInit, 0, {operandAt(l, 1)});
}

// The bytes that `.expect_tx` waits for only make a phase end later.
void arrive(Lowering& l) {
  if (!l.requireAddressAt(1, 2)) return;
  const Operand count = l.form().groups.size() > 2 && !l.has("expect_tx") ? operandAt(l, 2) : Operand::immediate(1);
  onMbarrier(l, Op::MbarrierArrive, 1, {count, l.has("arrive_drop") ? count : Operand::immediate(0)});
}

// Without `.noinc`, it first raises the count by as much.
void arriveAfterCopies(Lowering& l) {
  if (!l.requireAddressAt(0, 1)) return;
  onMbarrier(l, Op::MbarrierArrive, 0, {Operand::immediate(l.has("noinc") ? 1 : 0), Operand::immediate(0)});
}

void wait(Lowering& l) {
  if (l.requireAddressAt(1, 3)) onMbarrier(l, Op::MbarrierWait, 1, {operandAt(l, 2)});
}

// Another block's shared memory has the same banks, but other threads.
void mapToBlock(Lowering& l) {
  if (l.form().shape != "xxx") {
    l.giveUp();
    return;
  }
  l.emitEffect({.op = Op::Opaque});
  l.set(0, l.item(1, l.type()));
}

#define IN_BLOCK " [release|acquire|relaxed] [cta|cluster] [shared|shared::cta] b64"

constexpr auto kRows = std::to_array<Row>({
    {"bar|barrier [cta] sync [aligned]", "*", barrier<Op::Barrier>, costs::issue},
    {"bar|barrier [cta] red popc|and|or [aligned] u32|pred", "*", barrier<Op::Barrier>, costs::issue},
    {"bar|barrier [cta] arrive [aligned]", "*", barrier<Op::Arrive>, costs::issue},
    {"bar warp sync", "*", withoutResults<Op::WarpBarrier>, costs::issue},
    {"mbarrier init" IN_BLOCK, "*", initialise, costs::issue},
    {"mbarrier arrive|arrive_drop [noComplete|expect_tx]" IN_BLOCK, "*", arrive, costs::issue},
    {"cp async mbarrier arrive [noinc]" IN_BLOCK, "*", arriveAfterCopies, costs::issue},
    {"mbarrier test_wait|try_wait [parity]" IN_BLOCK, "*", wait, costs::issue},
    {"mbarrier inval|expect_tx" IN_BLOCK, "*", withoutResults<Op::Hint>, costs::issue},
    {"membar|fence ...", "*", withoutResults<Op::Fence>, costs::issue},
    {"nanosleep u32", "*", withoutResults<Op::Sleep>, costs::issue},
    {"wgmma fence|commit_group|wait_group ...", "*", withoutResults<Op::Hint>, costs::issue},
    {"setmaxnreg|griddepcontrol|pmevent|brkpt ...", "*", withoutResults<Op::Hint>, costs::issue},
    {"mapa [shared::cluster] u32|u64", "*", mapToBlock, costs::nothing},

    // The inliner gives these their targets, and turns a guard into a branch.
    {"bra|ret [uni]", "*", withoutResults<Op::Jump>, costs::issue},
    {"brx idx [uni]", "*", withoutResults<Op::Switch>, costs::issue},
    {"call [uni]", "*", withoutResults<Op::Call>, costs::issue},
    {"exit", "*", withoutResults<Op::Exit>, costs::issue},
    {"trap", "*", withoutResults<Op::Trap>, costs::issue},
});

}  // namespace

std::span<const Row> controlRows() { return kRows; }

}  // namespace gpuadvise::ir
