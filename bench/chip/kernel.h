#pragma once

#include <span>
#include <string>

#include "bench/chip/trial.h"

// The PTX of a trial. A block of one warp runs 32 cases. The variables `inputs` and `outputs` hold Values, a column
// after the other.
namespace gpuadvise::chip {

constexpr int kMostColumns = 5;
constexpr int kMostCases = 2048;

enum class Output : std::uint8_t {
  Stored,
  AsAddress,  // of a store, since the machine computes only what steers
};

/// What a module starts with. `capability` is as in 90.
std::string preamble(int capability);

std::string kernelOf(const Trial& trial, const std::string& name, Output output);

/// One thread that runs those cases in turn, with the inputs written into the instruction, and predicates negated
/// where PTX allows it. The results are addresses.
std::string kernelWithLiterals(const Trial& trial, const Values& inputs, std::span<const int> cases);

}  // namespace gpuadvise::chip
