#include "analyzer/cost/last_stores.h"

#include <llvm/ADT/STLExtras.h>

namespace gpuadvise::cost {

void LastStores::enterLoop(const machine::WarpState& warp, int loop) {
  for (const int store : storesOf_[loop]) written_(warp, store) = {};
}

std::optional<int> LastStores::visit(const machine::WarpState& warp, const machine::Access& access) {
  constexpr std::size_t kStoresWatched = 32;
  const int loop = program_.loopOf(access.at);
  if (loop < 0 || program_.loops[loop].synchronises || access.space != ir::StateSpace::Global || access.isScattered())
    return std::nullopt;
  std::vector<int>& stores = storesOf_[loop];
  const auto wroteIt = [&](int store) {
    const Written& last = written_(warp, store);
    return last.lane >= 0 && machine::hasLane(access.mask, last.lane) &&
           access.address.lanes[last.lane] == last.address;
  };
  if (access.instruction.op != ir::Op::Store) {
    const auto found = access.isKnown() ? llvm::find_if(stores, wroteIt) : stores.end();
    return found == stores.end() ? std::nullopt : std::optional(*found);
  }
  const bool repeats = wroteIt(access.index);
  if (stores.size() < kStoresWatched && !llvm::is_contained(stores, access.index)) stores.push_back(access.index);
  written_(warp, access.index) = {access.leader(), access.address.lanes[access.leader()]};
  return repeats ? std::optional(access.index) : std::nullopt;
}

}  // namespace gpuadvise::cost
