#include "rules/watch/unset_words.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace gpuadvise::rules {
namespace {

using ir::Op;

/// Tiles at an edge are often read where nothing was written, for results that are thrown away. So such a value is
/// followed through its thread's arithmetic and through shared memory, and counts once it is stored in global memory.
class UnsetWordWatcher : public Watcher {
 public:
  explicit UnsetWordWatcher(const Watched& watched) : Watcher(watched), words_(program_) {
    const auto writesUnseen = [](const ir::Instruction& each) {
      return each.op == Op::BulkCopy || each.op == Op::TakeColumns || each.meetsCluster() || each.mayDoAnything() ||
             (each.writesMemory() && each.access.isMatrix());
    };
    canJudge_ = llvm::none_of(program_.instructions, writesUnseen);
  }

  void beginBlock(const BlockRun& block) override {
    // A warp that the sample leaves out may write any word.
    isJudged_ = canJudge_ && found_.empty() && SharedWords::covers(block) && block.whole;
    cells_.clear();
    unknownObjects_.clear();
    carried_.clear();
    reads_.clear();
  }

  void endBlock(const BlockRun& /*block*/) override {
    if (isJudged_ && pending_) found_.push_back(*pending_);
    found_.coversABlock |= isJudged_;
    pending_.reset();
  }

  void onAccess(const WarpState& warp, const machine::Access& access) override {
    const bool isShared = access.space == ir::StateSpace::Shared;
    const ir::Instruction& instruction = access.instruction;
    if (!isJudged_ || (!isShared && carried_.empty() && instruction.space != ir::StateSpace::Generic)) return;
    const bool mayWriteShared =
        instruction.writesMemory() && (isShared || instruction.space == ir::StateSpace::Generic);
    isJudged_ = warp.block->isOrdered() && !warp.adrift && (!isShared || words_.affords(warp, access)) &&
                (isShared || !mayWriteShared || access.isKnown());
    if (isShared && instruction.writesMemory() && (!access.isKnown() || warp.sampling || warp.drifted || warp.cutShort))
      unknownObjects_.insert(access.place.object);
    if (isShared && instruction.op != Op::Store) load(warp, access);
    if (instruction.writesMemory()) store(warp, access);
  }

  std::any finish(const Run& /*run*/) override { return std::move(found_); }

  std::string fault(const Profile& /*profile*/) const override {
    return found_.empty() ? "" : "it would read shared memory that nothing wrote";
  }

 private:
  static constexpr int kSet = -1;

  /// How a load's value gets to a store.
  struct Flow {
    llvm::DenseSet<int> direct;
    llvm::DenseSet<int> summed;  // through a value that a loop carries, so that a later load does not replace it
  };

  /// Indices into `reads_`, or kSet.
  struct Carried {
    int latest = kSet;
    int first = kSet;
  };

  const Flow& flowOf(int load) {
    const auto [entry, isNew] = flows_.try_emplace(load);
    llvm::SetVector<std::pair<int, int>> waiting;  // an instruction, and whether a loop has carried the value
    waiting.insert({load, 0});
    for (std::size_t next = 0; isNew && next < waiting.size(); ++next) {
      const auto [at, isSummed] = waiting[next];
      for (const int result : program_.instructions[at].results) {
        for (const int user : program_.registers[result].users) {
          const ir::Instruction& each = program_.instructions[user];
          const int loop = program_.loopOf(user);
          if (each.writesMemory() && !each.guard.exists() &&
              llvm::is_contained(each.sources, ir::Operand::ofRegister(result)))
            (isSummed != 0 ? entry->second.summed : entry->second.direct).insert(user);
          if (each.isPure() && each.op != Op::Select && each.op != Op::And) waiting.insert({user, isSummed});
          // What a branch computes may not have been computed.
          if (each.op == Op::Phi &&
              (program_.instructions[at].op == Op::Phi || program_.blockOf[at] == program_.blockOf[load]))
            waiting.insert({user, isSummed | int{loop >= 0 && program_.loops[loop].header == program_.blockOf[user] &&
                                                 at != load}});
        }
      }
    }
    return entry->second;
  }

  void load(const WarpState& warp, const machine::Access& access) {
    const bool counts =
        isCertain(warp, access) && !warp.sampling && !access.instruction.access.isMatrix() &&
        access.instruction.results.size() <= 1 && !unknownObjects_.contains(access.place.object) &&
        access.lowest >= 0 &&
        access.highest + access.bytes <= watched_.context.addresses.sizeOf(access.place.object).value_or(0);
    words_.forEach(access, [&](int lane, ir::Word word, int part) {
      if (part > 0) return;
      const int thread = warp.firstThread + lane;
      int read = kSet;
      if (const auto cell = cells_.find(word); counts && cell != cells_.end()) {
        read = cell->second;
      } else if (counts) {
        read = static_cast<int>(reads_.size());
        reads_.push_back({access.at, thread, access.offsetOf(lane), 0, warp.block->index});
      }
      if (read == kSet && !carried_.contains(thread)) return;
      Carried& carried = carried_[thread][access.at];
      carried.latest = read;
      if (carried.first == kSet) carried.first = read;
    });
  }

  int readBehind(int thread, int store) {
    const auto loads = carried_.find(thread);
    if (loads == carried_.end()) return kSet;
    for (const auto& [load, carried] : loads->second) {
      if (carried.first == kSet) continue;
      const Flow& flow = flowOf(load);
      if (flow.summed.contains(store)) return carried.first;
      if (carried.latest != kSet && (load == store || flow.direct.contains(store))) return carried.latest;
    }
    return kSet;
  }

  void store(const WarpState& warp, const machine::Access& access) {
    const bool isSure = isCertain(warp, access);
    if (access.space == ir::StateSpace::Shared) {
      words_.forEach(access, [&](int lane, ir::Word word, int /*part*/) {
        cells_[word] = isSure ? readBehind(warp.firstThread + lane, access.at) : kSet;
      });
      return;
    }
    forEachLane(isSure && access.space == ir::StateSpace::Global && !pending_ ? access.mask : 0, [&](int lane) {
      const int read = readBehind(warp.firstThread + lane, access.at);
      if (read == kSet || pending_) return;
      pending_ = reads_[read];
      pending_->result = access.at;
    });
  }

  SharedWords words_;
  bool canJudge_ = false;
  bool isJudged_ = false;
  llvm::DenseMap<ir::Word, int> cells_;  // the words that were written: kSet, or the read that their value comes from
  llvm::DenseSet<std::int64_t> unknownObjects_;
  llvm::DenseMap<int, std::map<int, Carried>> carried_;  // by thread and load
  std::map<int, Flow> flows_;
  std::vector<UnsetRead> reads_;
  std::optional<UnsetRead> pending_;  // it stands if the rest of the block can be judged
  UnsetReads found_;
};

}  // namespace

std::unique_ptr<Watcher> watchUnsetWords(const Watched& watched) { return std::make_unique<UnsetWordWatcher>(watched); }

}  // namespace gpuadvise::rules
