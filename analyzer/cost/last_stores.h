#pragma once

#include <optional>

#include "analyzer/machine/events.h"

namespace gpuadvise::cost {

/// Remembers where each global store of a loop last wrote. Loops through which other threads may be heard from are left
/// out.
class LastStores {
 public:
  explicit LastStores(const ir::Program& program) : program_(program), storesOf_(program.loops.size()) {}

  void enterLoop(const machine::WarpState& warp, int loop);

  /// The store of the same loop that last wrote the access's address from the same thread, as an Access::index.
  /// Call it for every access.
  std::optional<int> visit(const machine::WarpState& warp, const machine::Access& access);

 private:
  struct Written {
    int lane = -1;
    std::uint64_t address = 0;
  };

  const ir::Program& program_;
  std::vector<std::vector<int>> storesOf_;  // by loop
  machine::PerWarp<Written> written_;
};

}  // namespace gpuadvise::cost
