#pragma once

#include <map>
#include <optional>

#include "analyzer/machine/events.h"

namespace gpuadvise::rules {

/// The branches on data that an access lies under.
struct Guards {
  int arm = 0;           // the first basic block of the innermost way that whole warps take
  bool perLane = false;  // one of them lets each lane through by its own data
};

/// Says whether accesses that data guards can be taken to happen. A comparison of two values may go either way in any
/// thread. A test of an index or a count may not: the program can know that the count is small.
class DataGuards {
 public:
  explicit DataGuards(const ir::Program& program) : program_(program) {}

  /// Empty where the data may be such that the access never happens.
  std::optional<Guards> of(const machine::WarpState& warp, int at);

  /// Whether some data lets both happen.
  bool canCoincide(const Guards& one, const Guards& other) const {
    return program_.dominates(one.arm, other.arm) || program_.dominates(other.arm, one.arm);
  }

 private:
  enum class Test : std::uint8_t { OrdersValues, Flag, Other };

  Test testOf(int block) const;
  bool isData(const ir::Operand& operand) const;

  const ir::Program& program_;
  std::map<int, Test> tests_;
};

}  // namespace gpuadvise::rules
