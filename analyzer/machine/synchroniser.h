#pragma once

#include <map>

#include "analyzer/machine/events.h"
#include "analyzer/machine/shared_values.h"

namespace gpuadvise::machine {

/// The barriers and mbarriers of one block. It says which warps may go on, and moves their clocks.
class Synchroniser {
 public:
  explicit Synchroniser(SharedValues& values) : values_(values) {}

  void beginBlock(BlockRun& block);
  void seat(WarpState& warp);
  void exit(const WarpState& warp);

  /// Runs a barrier or an operation on an mbarrier. The warp may then have to wait.
  void run(WarpState& warp, int at, const ir::Instruction& instruction, RegisterFile& registers, Mask mask);

  bool isWaiting(const WarpState& warp) const {
    return block_->isOrdered() && seats_[warp.seat].waitsFor != Wait::Nothing;
  }

  /// Call when every warp waits or has exited. Afterwards some warp can run.
  void release();

  /// From here on nothing waits, and nothing is known of shared memory.
  void loseOrder(int at, std::string_view reason);

 private:
  enum class Wait : std::uint8_t { Nothing, Everyone, Count, Phase };

  struct Seat {
    WarpState* warp = nullptr;  // null once it has exited
    double arrivals = 0;        // at barriers for everyone, skipped iterations included
    Clock published{};          // at the last of them, or at its exit
    Wait waitsFor = Wait::Nothing;
    int at = 0;
    std::uint32_t key = 0;  // the number of the barrier, or the address of the mbarrier
    unsigned parity = 0;
  };

  /// A named barrier or an mbarrier.
  struct Counter {
    std::int64_t expected = 0;
    std::int64_t pending = 0;
    unsigned parity = 0;
    Clock gathered{};
    Clock released{};
  };

  void arriveAtBarrier(WarpState& warp, int at, const ir::Instruction& instruction, RegisterFile& registers, Mask mask);
  void useMbarrier(WarpState& warp, int at, const ir::Instruction& instruction, RegisterFile& registers, Mask mask,
                   Register& result);
  bool endsPhaseWait(Seat& seat);

  SharedValues& values_;
  BlockRun* block_ = nullptr;
  std::vector<Seat> seats_;
  std::map<std::uint32_t, Counter> barriers_;
  std::map<std::uint32_t, Counter> mbarriers_;
};

}  // namespace gpuadvise::machine
