#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/cost/workload.h"
#include "tuning/launch/influence.h"

namespace gpuadvise::advice {

struct Reshaped {
  machine::LaunchInput input;
  bool newGrid = false;  // changing the block size alone would not give this grid
};

/// Works a launch out again for other block sizes.
class Reshaper {
 public:
  Reshaper(const cost::Subject& subject, const LaunchAnalysis& launch);

  /// 32 to 1024 threads: multiples of 32 along one axis, powers of two along several. The present block is among them.
  std::vector<Dim3> blocks() const;

  const Variation& variation() const { return variation_; }

  /// An argument that the kernel reads, and that follows the block size in a way that is not understood.
  const std::string& tiedArgument() const { return tiedArgument_; }

  /// The constant or template argument that sets the block size and that the kernel is compiled with, or nothing.
  std::string compiledConstant() const;

  machine::LaunchInput bind(const Run& run) const;

  /// With `covers`, a grid that does not follow the block is replaced by one that has at least as many threads.
  Reshaped reshape(const Run& run, const Dim3& block, bool covers) const;

  /// Whether the grid's formula rounds down, so that with this block it would drop elements that it covers today.
  bool roundsAwayElements(const Dim3& block) const;

  /// Empty where the numbers are not plain literals, or something else uses them.
  std::optional<Fix> fixFor(const Candidate& candidate, bool newGrid) const;

 private:
  /// A literal in the grid's formula that repeats the block size, as both do in `(n + 255) / 256`.
  struct Echo {
    const Expr* literal = nullptr;
    int dimension = 0;
    int offset = 0;
  };

  void findHandles();
  void findEchoes(int dimension);
  void findSizeArguments();
  Bindings bindingsFor(const Run& run, const Dim3& block, bool echoes) const;
  machine::LaunchInput bindWith(const Run& run, const Dim3& block, bool echoes) const;
  bool isUsedElsewhere(const Expr& literal) const;

  const cost::Subject& subject_;
  const LaunchAnalysis& launch_;
  const LaunchSite& site_;
  std::array<const Expr*, 3> handles_{};  // the node to bind for each side of the block
  std::array<bool, 3> gridFollows_{};
  std::vector<Echo> echoes_;
  Variation variation_;
  std::string tiedArgument_;
};

}  // namespace gpuadvise::advice
